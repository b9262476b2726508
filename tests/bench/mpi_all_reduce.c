// Times MPI_Allreduce of floats, out of place, by the host engine's method, and prints the slowest rank's busbw in
// GB/s. Usage: mpirun -n RANKS mpi_all_reduce BYTES
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { warmup = 3, most_iterations = 20 };
static const double budget_seconds = 0.5;

static double slowest_seconds(const float* input, float* output, int count, int iterations) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int done = 0; done < iterations; ++done) MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  double seconds = (MPI_Wtime() - start) / iterations;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static void require(int holds, const char* failure) {
  if (holds) return;
  fprintf(stderr, "mpi_all_reduce: %s\n", failure);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const size_t bytes = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  const int count = (int)(bytes / sizeof(float));
  require(count > 0, "give the size in bytes");
  float* input = malloc(bytes);
  float* output = malloc(bytes);
  require(input != NULL && output != NULL, "out of memory");
  for (int index = 0; index < count; ++index) input[index] = (float)(rank + 1);

  slowest_seconds(input, output, count, warmup);
  const double affordable = 1 + budget_seconds / slowest_seconds(input, output, count, 1);
  const double seconds =
      slowest_seconds(input, output, count, affordable < most_iterations ? (int)affordable : most_iterations);

  const int sum = ranks * (ranks + 1) / 2;
  for (int index = 0; index < count; ++index) require(output[index] == (float)sum, "a sum is wrong");
  if (rank == 0) printf("%f\n", (double)bytes / seconds / 1e9 * 2 * (ranks - 1) / ranks);
  free(input);
  free(output);
  MPI_Finalize();
  return 0;
}
