// The application's C++ API: header-only wrappers over <isobit/isobit.h> that throw isobit::Error.
#pragma once

#if __cplusplus < 202002L
#error "isobit's C++ headers need C++20; its C headers do not"
#endif

#include <isobit/isobit.h>

#include <isobit/cpp/buffer.hpp>
#include <isobit/cpp/call.hpp>
#include <isobit/cpp/device.hpp>
#include <isobit/cpp/graph.hpp>
#include <isobit/cpp/loader.hpp>
#include <isobit/cpp/memory.hpp>
#include <isobit/cpp/native.hpp>
#include <isobit/cpp/ops.hpp>
#include <isobit/cpp/pending_file.hpp>
#include <isobit/cpp/queue.hpp>
#include <isobit/cpp/routine.hpp>
#include <isobit/cpp/solve.hpp>
#include <isobit/cpp/sparse.hpp>
#include <isobit/cpp/tensor.hpp>
