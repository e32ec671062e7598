/* What a build puts into data.c. Code depends only on a model's structure, so new values compile no code. */
#ifndef CHASSISFMU_DATA_H
#define CHASSISFMU_DATA_H

/* Keeps two builds of a model apart in one process. */
#if defined(__GNUC__) && !defined(_WIN32)
#define PRIVATE __attribute__((visibility("hidden")))
#else
#define PRIVATE
#endif

typedef enum { REAL, INTEGER, STRING } Type;

typedef struct {
    double min, max; /* finite, so that comparing with them also refuses infinity and NaN */
    double start;
    Type type;
    const char *name, *role;
    const char *meaning; /* a flag's warning, or what it means that a state passes its limits */
} Variable;

typedef struct {
    const char *guid;
    unsigned variable_count;
    const Variable *variables; /* by value reference */
    const double *tables;      /* T in the kernels; T[0] is 1 */
    const int *table_index;    /* N in the kernels */
} ModelData;

#endif
