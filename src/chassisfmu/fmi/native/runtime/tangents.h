/* Directional derivatives. Only an exported FMU has those by parameters, and those of the start. */

fmi2Status fmi2GetDirectionalDerivative(fmi2Component c, const fmi2ValueReference unknowns[], size_t unknown_count,
                                        const fmi2ValueReference knowns[], size_t known_count,
                                        const fmi2Real known_changes[], fmi2Real unknown_changes[]) {
#if !HAS_MODEL_EXCHANGE
    (void)unknowns, (void)unknown_count, (void)knowns, (void)known_count, (void)known_changes, (void)unknown_changes;
    return fail(c, "this library was compiled without derivatives");
#else
    double point[FIRST_RESULT], seeds[FIRST_RESULT + PARAMETERS] = {0}, changes[FIRST_PARAMETER - FIRST_HELD + 1];
    ENTER(ANY_MODE & ~(IS_EXPORTED ? INSTANTIATED : STARTING));
    REQUIRE(unknown_count == 0 || (unknowns && unknown_changes));
    REQUIRE(known_count == 0 || (knowns && known_changes));
    refresh(instance);
    for (size_t i = 0; i < known_count; i++) {
        const fmi2ValueReference known = knowns[i];
        if (!has_type(known, REAL)) return refuse_reference(instance, known, REAL);
        if (known >= VALUES || (known >= FIRST_RESULT && known < FIRST_PARAMETER))
            return fail(instance, "%s is not an input, a state or a parameter", DATA.variables[known].name);
        REQUIRE(IS_EXPORTED || known < FIRST_RESULT);
        seeds[known < FIRST_RESULT ? known : known - FIRST_PARAMETER + FIRST_RESULT] += known_changes[i];
    }
    within_limits(&instance->workspace, instance->state.values, point);
#if IS_EXPORTED
    /* Until initialisation ends, the states follow from the inputs and parameters. */
    if (instance->state.mode == INITIALISING) {
        initial_tangent(&instance->workspace, point, seeds, changes);
        for (int i = 0; i < HELD + STATES; i++) seeds[FIRST_HELD + i] += changes[i];
    }
#endif
#if HELD
    if (instance->state.is_at_tick) {
        double before[FIRST_RESULT];
        point_before_tick(&instance->state, before);
        tick_tangent(&instance->workspace, before, seeds, changes);
        memcpy(seeds + FIRST_HELD, changes, HELD * sizeof(double));
    }
#endif
    memcpy(changes, seeds + FIRST_HELD, (HELD + STATES) * sizeof(double));
    tangent(&instance->workspace, point, seeds, changes + HELD + STATES);
    for (size_t i = 0; i < unknown_count; i++) {
        const fmi2ValueReference unknown = unknowns[i];
        if (!has_type(unknown, REAL)) return refuse_reference(instance, unknown, REAL);
        if (unknown < FIRST_HELD || unknown >= FIRST_PARAMETER)
            return fail(instance, "%s is not an output, a state or a derivative", DATA.variables[unknown].name);
        if (isfinite(unknown_changes[i] = changes[unknown - FIRST_HELD])) continue;
        if (instance->state.mode == CONTINUOUS) return refuse_number(instance, unknown, unknown_changes[i]);
        return fail(instance, "%s = %g has no finite derivative here", SHOW(unknown));
    }
    return fmi2OK;
#endif
}
