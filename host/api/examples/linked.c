/* Passes an array through affine.json, with the library linked in:
 *   cc linked.c $(pkg-config --cflags --libs ptxrun) && ./a.out affine.json [DEVICE] */
#include <ptxrun.h>
#include <stdio.h>

int main(int count, char** words) {
  const float x[10] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3};
  float y[10];
  ptxrun_handle* handle = NULL;

  ptxrun_status status =
      ptxrun_open_file(count > 1 ? words[1] : "affine.json", NULL, count > 2 ? words[2] : NULL, &handle);
  if (status == PTXRUN_OK) status = ptxrun_bind_input(handle, "x", x, sizeof x);
  if (status == PTXRUN_OK) status = ptxrun_bind_output(handle, "y", y, sizeof y);
  if (status == PTXRUN_OK) status = ptxrun_run(handle);

  if (status == PTXRUN_OK) {
    for (int k = 0; k < 10; ++k) printf("%g%c", y[k], k < 9 ? ' ' : '\n');
  } else {
    fputs(ptxrun_error(handle), stderr);
  }
  ptxrun_close(handle);
  return (int)status;
}
