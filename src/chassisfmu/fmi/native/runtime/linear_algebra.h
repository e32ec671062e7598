/* Plain linear algebra for the kernels. `Number` is a double, or a vector of them with one case in each lane. */

/* Overwrites a matrix with its inverse, by Gauss and Jordan with row pivoting. `beside` is room for another. */
APART void invert(Number *RESTRICT matrix, Number *RESTRICT beside, int size) {
    for (int i = 0; i < size * size; i++) beside[i] = matrix[i], matrix[i] = (Number)(i % (size + 1) ? 0.0 : 1.0);
    for (int pivot = 0; pivot < size; pivot++) {
        Number *const top[] = {beside + pivot * size, matrix + pivot * size};
        for (int row = pivot + 1; row < size; row++) {
            Number *const other[] = {beside + row * size, matrix + row * size};
            const Number kept = top[0][pivot] * top[0][pivot], offered = other[0][pivot] * other[0][pivot];
            if (!IN_ANY_CASE(offered > kept)) continue;
            for (int half = 0; half < 2; half++)
                for (int i = 0; i < size; i++) {
                    const Number upper = top[half][i], lower = other[half][i];
                    top[half][i] = offered > kept ? lower : upper;
                    other[half][i] = offered > kept ? upper : lower;
                }
        }
        const Number scale = 1.0 / top[0][pivot];
        for (int i = 0; i < size; i++) top[0][i] *= scale, top[1][i] *= scale;
        for (int row = 0; row < size; row++) {
            const Number factor = beside[row * size + pivot];
            if (row == pivot) continue;
            for (int i = 0; i < size; i++)
                beside[row * size + i] -= factor * top[0][i], matrix[row * size + i] -= factor * top[1][i];
        }
    }
}

/* See Graph.newton_inverse. The kernel's `count` arguments are followed by `size` differences and the shift. */
APART void newton_inverse(Kernel *kernel, Workspace *w, Number *arguments, int count, int size, Number *matrix,
                          Number *beside) {
    const Number *differences = arguments + count, shift = differences[size];
    for (int i = 0; i < size; i++) {
        const Number centre = arguments[i];
        arguments[i] = centre + differences[i];
        kernel(w, arguments, beside);
        for (int row = 0; row < size; row++) matrix[row * size + i] = beside[row];
        arguments[i] = centre - differences[i];
        kernel(w, arguments, beside);
        arguments[i] = centre;
        for (int row = 0; row < size; row++) {
            const Number slope = (matrix[row * size + i] - beside[row]) / (2.0 * differences[i]);
            matrix[row * size + i] = (row == i ? shift : (Number)0.0) - slope;
        }
    }
    invert(matrix, beside, size);
}

APART void multiply(const Number *matrix, const Number *vector, int size, Number *RESTRICT product) {
    for (int row = 0; row < size; row++) {
        product[row] = 0.0;
        for (int i = 0; i < size; i++) product[row] += matrix[row * size + i] * vector[i];
    }
}
