/* libpapi's table of imported functions, for patches.c. */
#ifndef PG_LIBPAPI_IMPORTS_H
#define PG_LIBPAPI_IMPORTS_H

#include "libpapi/loader.h"

bool pg_imports(const char *name);
/* Gives false if there is no such import, or it cannot be changed. */
bool pg_redirect(const char *name, pg_function replacement, pg_function *original);

#endif
