/* Part of stepbind::incremental, for GNU ld. Give it with -dT, and the runtime's folder with -L.

   The runtime is linked first, so that it keeps its own copies of templates. Otherwise it would get
   the user's, and change whenever they do. The symbols are one from each of its two files:
   stepbind::detail::streaming_of_rows() and pipeline_engine(). */
STARTUP(libstepbind.a)
EXTERN(_ZN8stepbind6detail17streaming_of_rowsEv _ZN8stepbind6detail15pipeline_engineEv)

/* This tells the program that it was linked in this way. */
SECTIONS { .stepbind.incremental 0 (INFO) : { BYTE(1) } } INSERT AFTER .comment;

/* incremental.flags has the rest, since pkg-config would put a backslash before each asterisk.
   It must leave .tdata and .tbss merged: apart, GNU ld 2.40 makes thread-locals overlap. A static
   program needs --eh-frame-hdr because the runtime comes before the compiler's own objects. */
