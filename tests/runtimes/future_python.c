/* Exports what a CPython of an unknown version would. */
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096] = "xdebugpy";

void PyEval_EvalCode (void);

void
PyEval_EvalCode (void)
{
}

int
main (void)
{
  return 0;
}
