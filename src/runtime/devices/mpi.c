// Loading Open MPI. It stays loaded, as it cannot be started twice.
#include "runtime/devices/mpi.h"
#include "support/arena.h"
#include <dlfcn.h>
#include <string.h>

static const char library_name[] = "libmpi.so.40";

static const struct {
  const char *name;
  size_t offset;
} symbols[] = {
    {"ompi_mpi_comm_world", offsetof(cn_mpi, world)},
    {"ompi_mpi_byte", offsetof(cn_mpi, byte)},
    {"ompi_mpi_errors_return", offsetof(cn_mpi, errors_return)},
    {"MPI_Initialized", offsetof(cn_mpi, is_started)},
    {"MPI_Init_thread", offsetof(cn_mpi, start)},
    {"MPI_Finalize", offsetof(cn_mpi, finish)},
    {"MPI_Comm_dup", offsetof(cn_mpi, duplicate)},
    {"MPI_Comm_set_errhandler", offsetof(cn_mpi, set_error_handler)},
    {"MPI_Comm_rank", offsetof(cn_mpi, rank)},
    {"MPI_Comm_size", offsetof(cn_mpi, size)},
    {"MPI_Isend", offsetof(cn_mpi, send)},
    {"MPI_Irecv", offsetof(cn_mpi, receive)},
    {"MPI_Test", offsetof(cn_mpi, test)},
    {"MPI_Cancel", offsetof(cn_mpi, cancel)},
    {"MPI_Iprobe", offsetof(cn_mpi, probe)},
};

cairn_status *cn_mpi_load(cn_mpi *out_mpi) {
  void *library = dlopen(library_name, RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    return cn_error(CAIRN_UNSUPPORTED, "several processes need Open MPI (Debian's openmpi-bin): %s",
                    dlerror());
  for (size_t i = 0; i < CN_COUNT(symbols); i++) {
    void *address = dlsym(library, symbols[i].name);
    if (!address)
      return cn_error(CAIRN_UNSUPPORTED, "%s is not Open MPI: it lacks %s", library_name, symbols[i].name);
    memcpy((char *)out_mpi + symbols[i].offset, (const void *)&address, sizeof address);
  }
  return NULL;
}
