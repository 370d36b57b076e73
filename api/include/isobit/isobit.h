/* The application's C API. Link with libisobit. */
#ifndef ISOBIT_ISOBIT_H
#define ISOBIT_ISOBIT_H

#include <isobit/accumulator.h>
#include <isobit/call.h>
#include <isobit/catalogue.h>
#include <isobit/device.h>
#include <isobit/dtype_info.h>
#include <isobit/files.h>
#include <isobit/graph.h>
#include <isobit/library.h>
#include <isobit/loader.h>
#include <isobit/log.h>
#include <isobit/memory.h>
#include <isobit/native.h>
#include <isobit/queue.h>
#include <isobit/routine.h>
#include <isobit/solve.h>
#include <isobit/sparse.h>
#include <isobit/tensor.h>
#include <isobit/view.h>

#endif
