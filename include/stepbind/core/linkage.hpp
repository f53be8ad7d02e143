// How the functions that the front end only declares are defined in each mode.
#pragma once

#ifdef STEPBIND_COMPILED
#define STEPBIND_DETAIL_LINKAGE
#else
#define STEPBIND_DETAIL_LINKAGE inline
#endif
