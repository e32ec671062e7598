/* The sub-step loop around the kernels of tracing/solve/integration.py; solver.py has it for the Python kind.

   `Number` is a double, or a vector of them with one case in each lane. The including file says what a `Stepper` is,
   and defines `after_substep`, whose status ends the loop unless it is 0. */
HOT int take_substeps(Stepper *stepper, Workspace *w, Number values[], Number peaks[], Number control[],
                      Number step, const Number slopes[], int is_ramp) {
    static const Number no_bends[INPUTS + 1];
    (void)is_ramp;
    control[REMAINING] = step;
    for (Condition is_running; is_running = control[REMAINING] > 0.0, IN_ANY_CASE(is_running);) {
        Number end[STEPPED_VALUES], new_peaks[STATES], judged[CONTROLS], verdict[2], length = control[REMAINING];
        if (IN_ANY_CASE(length > control[LONGEST])) {
            Number part;
            divide(w, control, &part);
            length = length > control[LONGEST] ? part : length;
        }
#if HAS_SHORT_SUBSTEP
        if (!is_ramp && length == step && step <= control[LONGEST_SHORT])
            short_substep(w, values, &length, peaks, control, end, new_peaks, judged, verdict);
        else
#elif HAS_HELD_SUBSTEP
        if (!is_ramp)
            substep(w, values, &length, peaks, control, end, new_peaks, judged, verdict);
        else
#endif
            ramp_substep(w, values, &length, peaks, control, slopes, no_bends, end, new_peaks, judged, verdict);
        for (int i = 0; i < CONTROLS; i++) control[i] = is_running ? judged[i] : control[i];
        const Condition is_taken = is_running & (verdict[0] > 0.0);
        if (IN_ANY_CASE(is_taken)) {
            for (int i = 0; i < STEPPED_VALUES; i++) values[i] = is_taken ? end[i] : values[i];
            for (int i = 0; i < STATES; i++) peaks[i] = is_taken ? new_peaks[i] : peaks[i];
        }
        const int status = after_substep(stepper, is_running, is_taken, verdict[0] < 0.0);
        if (status) return status;
    }
    return 0;
}
