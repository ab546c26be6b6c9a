// Loading Open MPI.
#include "runtime/devices/mpi.h"
#include "support/arena.h"
#include "support/library.h"

static const cn_library_symbol symbols[] = {
    {"ompi_mpi_comm_world", offsetof(cn_mpi, world)},
    {"ompi_mpi_byte", offsetof(cn_mpi, byte)},
    {"ompi_mpi_errors_return", offsetof(cn_mpi, errors_return)},
    {"MPI_Initialized", offsetof(cn_mpi, is_started)},
    {"MPI_Finalized", offsetof(cn_mpi, is_finished)},
    {"MPI_Is_thread_main", offsetof(cn_mpi, is_main_thread)},
    {"MPI_Query_thread", offsetof(cn_mpi, thread_level)},
    {"MPI_Comm_get_attr", offsetof(cn_mpi, attribute)},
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

static const cn_library open_mpi = {"several processes need Open MPI (Debian's openmpi-bin)",
                                    {"libmpi.so.40"},
                                    symbols,
                                    CN_COUNT(symbols),
                                    .is_global = true};

cairn_status *cn_mpi_load(cn_mpi *out_mpi) { return cn_library_load(&open_mpi, out_mpi); }
