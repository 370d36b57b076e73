/* The extension "isobit.queues": work that runs in order while the caller goes on. Without it, the
 * host runs each of the application's queues on a thread of its own.
 *
 * Given a queue, `launch` returns once the work is in it. The host uses a queue from one thread at
 * a time. It keeps all that a piece of work uses alive until an event after it is done, also where
 * the call that added it failed. Every function is required. */
#ifndef ISOBIT_EXTENSIONS_QUEUES_H
#define ISOBIT_EXTENSIONS_QUEUES_H

#include <isobit/plugin/request.h>
#include <isobit/status.h>

#define ISOBIT_QUEUES_EXTENSION "isobit.queues"
#define ISOBIT_QUEUES_VERSION 1u

typedef struct isobit_plugin_event isobit_plugin_event;
typedef struct isobit_plugin_pinned isobit_plugin_pinned;

typedef struct isobit_queues_extension {
  uint32_t size;
  uint32_t reserved;

  /* The host owns the queue until `destroy`, which waits for its work unless the device is lost. */
  isobit_status (*create)(isobit_plugin_device* device, isobit_plugin_queue** queue);
  void (*destroy)(isobit_plugin_queue* queue);

  /* Host memory that the device can reach while the caller goes on, aligned to 16 bytes. `bytes` is
   * at least 1. The host owns it until `release_pinned`. */
  isobit_status (*allocate_pinned)(isobit_plugin_device* device, uint64_t bytes,
                                   isobit_plugin_pinned** pinned, void** address);
  void (*release_pinned)(isobit_plugin_pinned* pinned);

  /* Each adds a copy. The ranges are in bounds, not empty and apart; the host's side lies in pinned
   * memory of this device. */
  isobit_status (*write)(isobit_plugin_queue* queue, isobit_binding target, const void* source,
                         uint64_t bytes);
  isobit_status (*read)(isobit_plugin_queue* queue, isobit_binding source, void* target,
                        uint64_t bytes);
  isobit_status (*copy)(isobit_plugin_queue* queue, isobit_binding target, isobit_binding source,
                        uint64_t bytes);

  /* An event for all the work so far, which must now start without another call. The host owns it
   * until `release_event`, which may come after the queue is gone. */
  isobit_status (*record)(isobit_plugin_queue* queue, isobit_plugin_event** event);
  /* Later work waits for the event, which is of this device. The caller does not. */
  isobit_status (*wait)(isobit_plugin_queue* queue, isobit_plugin_event* event);
  /* Sets `done` to 1 or 0, and does not wait. A failure means that the work has ended badly; if the
   * device is lost, it must fail, and the work touch no more of the host's memory. May be called
   * while another thread uses the queue. */
  isobit_status (*poll)(isobit_plugin_event* event, uint32_t* done);
  void (*release_event)(isobit_plugin_event* event);

  /* 1 if the data can make the kernel fail. A launch on a queue then leaves a record in its
   * workspace, which the host keeps for it. */
  uint32_t (*leaves_record)(isobit_plugin_kernel* kernel);
  /* Once that launch has ended, returns what it would have with no queue. Its inputs and outputs
   * may have changed since. */
  isobit_status (*read_record)(isobit_plugin_kernel* kernel, isobit_binding workspace);
} isobit_queues_extension;

#endif
