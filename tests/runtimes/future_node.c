/* Looks like a V8 of a version that does not exist. */
__attribute__ ((visibility ("default"))) int v8dbg_SmiTag = 0;

int
main (void)
{
  return v8dbg_SmiTag;
}
