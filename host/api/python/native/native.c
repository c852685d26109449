/* The two things that Python is too slow for: reading DLPack's tensors, and passing a launch's arguments. */
#define Py_LIMITED_API 0x030A0000 /* NOLINT(readability-identifier-naming): Python's name. */
#include <Python.h>
#include <ptxrun.h>

#include "dlpack.h"

enum { kNeedsConversion = -1, kHasWarnings = 8, kMostOnStack = 32 };

/* The one array type whose C exchange interface is used, and that interface. */
static PyTypeObject* exchange_type;
static const struct DlExchange* exchange;

static const char* type_name_of(const struct DlTensor* tensor) {
  static const struct {
    uint8_t code;
    uint8_t bits;
    const char* name;
  } kTypes[] = {{kDlFloat, 32, "f32"},    {kDlFloat, 16, "f16"},    {kDlBfloat, 16, "bf16"}, {kDlFloat, 64, "f64"},
                {kDlInt, 32, "i32"},      {kDlInt, 64, "i64"},      {kDlInt, 16, "i16"},     {kDlInt, 8, "i8"},
                {kDlUint, 32, "u32"},     {kDlUint, 64, "u64"},     {kDlUint, 16, "u16"},    {kDlUint, 8, "u8"},
                {kDlBool, 8, "bool"},     {kDlE4m3fn, 8, "f8e4m3"}, {kDlE5m2, 8, "f8e5m2"},  {kDlComplex, 64, "c64"},
                {kDlComplex, 128, "c128"}};
  for (size_t index = 0; tensor->lanes == 1 && index < sizeof kTypes / sizeof *kTypes; ++index) {
    if (kTypes[index].code == tensor->code && kTypes[index].bits == tensor->bits) return kTypes[index].name;
  }
  return NULL;
}

/* Negative unless the elements lie one after another in C order. */
static int64_t packed_bytes_of(const struct DlTensor* tensor) {
  int64_t count = 1;
  int is_packed = 1;
  for (int32_t axis = tensor->rank; axis-- > 0;) {
    if (tensor->strides != NULL && tensor->shape[axis] > 1 && tensor->strides[axis] != count) is_packed = 0;
    count *= tensor->shape[axis];
  }
  return is_packed || count == 0 ? count * (tensor->bits / 8) : -1;
}

/* A conjugate view shows only to `__dlpack__`, which refuses it, so complex tensors go that way. */
static int exchange_tensor(PyObject* array, struct DlTensor* tensor) {
  if (exchange_type == NULL || !PyObject_TypeCheck(array, exchange_type)) return 0;
  if (exchange->tensor_of(array, tensor) == 0) return tensor->code != kDlComplex;
  PyErr_Clear();
  return 0;
}

static PyObject* use_exchange(PyObject* Py_UNUSED(module), PyObject* type) {
  PyObject* capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
  const struct DlExchange* found = capsule != NULL ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
  Py_XDECREF(capsule);
  PyErr_Clear();
  if (found != NULL && found->major == 1 && found->tensor_of != NULL && PyType_Check(type)) {
    exchange_type = (PyTypeObject*)Py_NewRef(type);
    exchange = found;
  }
  Py_RETURN_NONE;
}

static PyObject* describe(const struct DlTensor* tensor, int is_read_only, void* stream) {
  const int is_on_gpu = tensor->device_type == kDlCuda || tensor->device_type == kDlCudaManaged;
  if (!is_on_gpu && tensor->device_type != kDlCpu && tensor->device_type != kDlCudaHost)
    return PyErr_Format(PyExc_BufferError, "it is on a device that is neither the host nor a CUDA GPU");
  if (type_name_of(tensor) == NULL) return PyErr_Format(PyExc_BufferError, "ptxrun lacks its element type");
  PyObject* shape = PyTuple_New(tensor->rank);
  for (int32_t axis = 0; shape != NULL && axis < tensor->rank; ++axis)
    PyTuple_SetItem(shape, axis, PyLong_FromLongLong(tensor->shape[axis]));
  return Py_BuildValue("(NyNLiNN)", PyLong_FromVoidPtr((char*)tensor->data + tensor->byte_offset), type_name_of(tensor),
                       shape, (long long)packed_bytes_of(tensor), is_on_gpu ? tensor->device_id : -1,
                       PyBool_FromLong(is_read_only), PyLong_FromVoidPtr(stream));
}

static PyObject* view(PyObject* Py_UNUSED(module), PyObject* source) {
  struct DlTensor tensor;
  if (exchange_tensor(source, &tensor)) {
    void* stream = NULL;
    if (tensor.device_type == kDlCuda && exchange->current_stream(kDlCuda, tensor.device_id, &stream) != 0) return NULL;
    return describe(&tensor, 0, stream);
  }
  if (PyCapsule_IsValid(source, "dltensor")) return describe(PyCapsule_GetPointer(source, "dltensor"), 0, NULL);
  if (!PyCapsule_IsValid(source, "dltensor_versioned")) Py_RETURN_NONE;
  const struct DlVersionedTensor* versioned = PyCapsule_GetPointer(source, "dltensor_versioned");
  if (versioned->major != 1) return PyErr_Format(PyExc_BufferError, "it is of DLPack %u", versioned->major);
  return describe(&versioned->tensor, (versioned->flags & kDlReadOnly) != 0, NULL);
}

/* None leaves them 0. */
static int read_sizes(PyObject* given, uint64_t sizes[3]) {
  if (given == Py_None) return 1;
  const Py_ssize_t count = PyTuple_Check(given) ? PyTuple_Size(given) : 1;
  for (Py_ssize_t axis = 0; axis < 3; ++axis)
    sizes[axis] =
        axis < count ? PyLong_AsUnsignedLongLong(PyTuple_Check(given) ? PyTuple_GetItem(given, axis) : given) : 1;
  return count >= 1 && count <= 3 && PyErr_Occurred() == NULL;
}

/* Returns 0 for what Python must convert, into a tuple. Only then may `gpu` be negative. */
static int read_argument(PyObject* given, int is_converted, int gpu, ptxrun_argument* argument) {
  struct DlTensor tensor;
  *argument = (ptxrun_argument){.kind = PTXRUN_NULL};
  if (given == Py_None) return 1;
  if (PyLong_Check(given)) {
    *argument = (ptxrun_argument){.kind = PTXRUN_INTEGER, .integer = PyLong_AsLongLong(given)};
  } else if (!is_converted && exchange_tensor(given, &tensor)) {
    *argument = (ptxrun_argument){PTXRUN_DEVICE_ARRAY,
                                  PTXRUN_WRITABLE,
                                  type_name_of(&tensor),
                                  (char*)tensor.data + tensor.byte_offset,
                                  packed_bytes_of(&tensor),
                                  0,
                                  0};
    return tensor.device_type == kDlCuda && tensor.device_id == gpu && argument->type != NULL &&
           (int64_t)argument->bytes >= 0;
  } else if (PyFloat_Check(given)) {
    *argument = (ptxrun_argument){.kind = PTXRUN_REAL, .real = PyFloat_AsDouble(given)};
  } else {
    return is_converted && PyArg_ParseTuple(given, "iiyKn", &argument->kind, &argument->access, &argument->type,
                                            &argument->data, &argument->bytes);
  }
  return PyErr_Occurred() == NULL;
}

/* `Native.launch` in _library.py describes them. */
enum { kHandle, kGpu, kKernel, kArguments, kStream, kGrid, kThreads, kBlock, kCluster, kShared, kCooperative, kGiven };

/* With no stream, it takes only numbers and the arrays that it can read itself, and uses their current stream. */
static long launch_with(PyObject* const* given, ptxrun_argument* arguments, Py_ssize_t count) {
  ptxrun_handle* handle = PyLong_AsVoidPtr(given[kHandle]);
  const int gpu = (int)PyLong_AsLong(given[kGpu]);
  const char* kernel = PyBytes_AsString(given[kKernel]);
  const int is_converted = given[kStream] != Py_None;
  void* stream = is_converted ? PyLong_AsVoidPtr(given[kStream]) : NULL;
  ptxrun_shape shape = {.shared = PyLong_AsUnsignedLongLong(given[kShared]),
                        .grid_counts_threads = given[kGrid] == Py_None,
                        .cooperative = PyObject_IsTrue(given[kCooperative])};
  if ((given[kGrid] == Py_None) == (given[kThreads] == Py_None) ||
      !read_sizes(given[shape.grid_counts_threads ? kThreads : kGrid], shape.grid) ||
      !read_sizes(given[kBlock], shape.block) || !read_sizes(given[kCluster], shape.cluster))
    return kNeedsConversion;
  int has_stream = is_converted;
  for (Py_ssize_t index = 0; index < count; ++index) {
    if (!read_argument(PyTuple_GetItem(given[kArguments], index), is_converted, gpu, &arguments[index]))
      return kNeedsConversion;
    if (has_stream || arguments[index].kind != PTXRUN_DEVICE_ARRAY) continue;
    has_stream = exchange->current_stream(kDlCuda, gpu, &stream) == 0;
  }
  if (!has_stream) return kNeedsConversion;
  PyThreadState* const thread = PyEval_SaveThread();
  ptxrun_status status = ptxrun_set_stream(handle, stream);
  if (status == PTXRUN_OK) status = ptxrun_launch(handle, kernel, &shape, arguments, count);
  PyEval_RestoreThread(thread);
  return status == PTXRUN_OK && *ptxrun_warnings(handle) != 0 ? kHasWarnings : (long)status;
}

static long status_of_launch(PyObject* const* given) {
  const Py_ssize_t count = PyTuple_Size(given[kArguments]);
  ptxrun_argument few[kMostOnStack];
  ptxrun_argument* arguments = count <= kMostOnStack ? few : PyMem_Calloc(count, sizeof *arguments);
  if (arguments == NULL) return PTXRUN_ERROR;
  const long status = launch_with(given, arguments, count);
  if (arguments != few) PyMem_Free(arguments);
  if (status == kNeedsConversion) PyErr_Clear();
  return status;
}

static PyObject* launch(PyObject* Py_UNUSED(module), PyObject* const* given, Py_ssize_t count) {
  if (count != kGiven || !PyTuple_Check(given[kArguments]))
    return PyErr_Format(PyExc_TypeError, "launch takes 11 arguments, of which the fourth is a tuple");
  return PyLong_FromLong(status_of_launch(given));
}

/* Interned, as the keywords in a caller's code are. */
static PyObject* keyword_names[kGiven];
static PyObject* target_name;
static PyObject* zero;

/* Returns 0 for a keyword that is left to Python. */
static int read_keywords(PyObject* keywords, PyObject** given) {
  PyObject* name = NULL;
  PyObject* value = NULL;
  for (Py_ssize_t position = 0; keywords != NULL && PyDict_Next(keywords, &position, &name, &value);) {
    int index = kStream;
    while (index < kGiven && keyword_names[index] != name) ++index;
    if (index == kGiven) return 0;
    given[index] = value;
  }
  return given[kStream] == Py_None;
}

/* Takes a `_Target` of _module.py. Returns 0 if Python must make the call, and -1 with an exception. */
static int call_directly(PyObject* target, PyObject* arguments, PyObject* keywords) {
  enum { kLock = kKernel + 1, kUnlock, kSettle };
  PyObject* given[kGiven] = {NULL, NULL, NULL, arguments, Py_None, Py_None, Py_None, Py_None, Py_None, zero, Py_False};
  if (!read_keywords(keywords, given)) return 0;
  for (int index = kHandle; index <= kKernel; ++index) given[index] = PyTuple_GetItem(target, index);
  PyObject* const locked = PyObject_CallNoArgs(PyTuple_GetItem(target, kLock));
  if (locked == NULL) return -1;
  Py_DECREF(locked);
  const long status = status_of_launch(given);
  if (status > 0) Py_XDECREF(PyObject_CallFunction(PyTuple_GetItem(target, kSettle), "l", status));
  PyObject* raised[3];
  PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
  Py_XDECREF(PyObject_CallNoArgs(PyTuple_GetItem(target, kUnlock)));
  PyErr_Restore(raised[0], raised[1], raised[2]);
  return raised[0] != NULL ? -1 : status != kNeedsConversion;
}

static PyObject* call(PyObject* kernel, PyObject* arguments, PyObject* keywords) {
  PyObject* const target = PyObject_GetAttr(kernel, target_name);
  if (target == NULL) return NULL;
  const int outcome = call_directly(target, arguments, keywords);
  Py_DECREF(target);
  if (outcome != 0) return outcome > 0 ? Py_NewRef(Py_None) : NULL;
  PyObject* const in_python = PyObject_GetAttrString(kernel, "_call_in_python");
  PyObject* const result = in_python != NULL ? PyObject_Call(in_python, arguments, keywords) : NULL;
  Py_XDECREF(in_python);
  return result;
}

/* NOLINTNEXTLINE(readability-identifier-naming, bugprone-reserved-identifier): Python's name. */
PyMODINIT_FUNC PyInit__native(void) {
  static PyMethodDef methods[] = {{"use_exchange", use_exchange, METH_O, NULL},
                                  {"view", view, METH_O, NULL},
                                  {"launch", (PyCFunction)(void (*)(void))launch, METH_FASTCALL, NULL},
                                  {NULL, NULL, 0, NULL}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_size = -1, .m_methods = methods};
  static PyType_Slot slots[] = {{Py_tp_call, __extension__(void*) call}, {0, NULL}};
  static PyType_Spec quick_call = {"ptxrun._native.QuickCall", .flags = Py_TPFLAGS_BASETYPE, .slots = slots};
  static const char* const kKeywords[] = {"stream", "grid", "threads", "block", "cluster", "shared", "cooperative"};
  for (int index = kStream; index < kGiven; ++index)
    keyword_names[index] = PyUnicode_InternFromString(kKeywords[index - kStream]);
  target_name = PyUnicode_InternFromString("_target");
  zero = PyLong_FromLong(0);
  PyObject* const module = PyModule_Create(&definition);
  if (module == NULL || PyModule_AddObject(module, "QuickCall", PyType_FromSpec(&quick_call)) != 0) return NULL;
  return module;
}
