// In a library of its own, so that the program gets stepbind's flags twice.
int twice(int x) { return 2 * x; }
int next(int x) { return x + 1; }
