/* Stands in for every component of FMPy's container FMU, and hands its calls to an instance that master.py made.
   Given the FMUs themselves, the container passes them callbacks that lie on its stack, which crashes an FMU that
   keeps the pointer as FMI allows; and it aborts the process if one cannot be instantiated. */
#include "fmi2FunctionTypes.h"

#if defined(_WIN32)
#define EXPORT __declspec(dllexport)
/* No C library is linked, which would bring this. */
int DllMainCRTStartup(void *library, unsigned long reason, void *reserved) { return 1; }
#else
#define EXPORT __attribute__((visibility("default")))
#endif

typedef struct {
    fmi2Component instance;
    fmi2DoStepTYPE *DoStep;
    fmi2GetRealTYPE *GetReal;
    fmi2GetIntegerTYPE *GetInteger;
    fmi2GetBooleanTYPE *GetBoolean;
    fmi2SetRealTYPE *SetReal;
    fmi2SetIntegerTYPE *SetInteger;
    fmi2SetBooleanTYPE *SetBoolean;
    int has_failed, has_refused_input;
} Relay;

/* The GUID is the Relay's address, in decimal. */
EXPORT fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                                     const fmi2CallbackFunctions *functions, fmi2Boolean visible, fmi2Boolean logging) {
    size_t address = 0;
    while (*guid) address = 10 * address + (size_t)(*guid++ - '0');
    return (fmi2Component)address;
}

EXPORT const char *fmi2GetVersion(void) { return "2.0"; }
EXPORT const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }

/* The container would take Discard for a regular end. */
static fmi2Status noted(Relay *relay, fmi2Status status) {
    if (status > fmi2Warning) relay->has_failed = 1;
    return relay->has_failed ? fmi2Error : fmi2OK;
}

EXPORT fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real step, fmi2Boolean no_rollback) {
    Relay *relay = c;
    return noted(relay, relay->DoStep(relay->instance, time, step, no_rollback));
}

#define RELAY_ACCESS(Name, Value, is_setter)                                                          \
    EXPORT fmi2Status fmi2##Name(fmi2Component c, const fmi2ValueReference vr[], size_t nvr, Value values[]) { \
        Relay *relay = c;                                                                             \
        const fmi2Status status = relay->Name(relay->instance, vr, nvr, values);                      \
        if (is_setter && status > fmi2Warning) relay->has_refused_input = 1;                          \
        return noted(relay, status);                                                                  \
    }

RELAY_ACCESS(GetReal, fmi2Real, 0)
RELAY_ACCESS(GetInteger, fmi2Integer, 0)
RELAY_ACCESS(GetBoolean, fmi2Boolean, 0)
RELAY_ACCESS(SetReal, const fmi2Real, 1)
RELAY_ACCESS(SetInteger, const fmi2Integer, 1)
RELAY_ACCESS(SetBoolean, const fmi2Boolean, 1)

/* The container looks the other functions up as it loads. Their work, if any, is done on the instance itself. */
#define IDLE(Name) EXPORT fmi2Status fmi2##Name(void) { return fmi2OK; }
IDLE(SetupExperiment) IDLE(EnterInitializationMode) IDLE(ExitInitializationMode) IDLE(Terminate) IDLE(Reset)
IDLE(FreeInstance) IDLE(SetDebugLogging) IDLE(GetString) IDLE(SetString) IDLE(GetDirectionalDerivative)
IDLE(GetFMUstate) IDLE(SetFMUstate) IDLE(FreeFMUstate) IDLE(SerializedFMUstateSize) IDLE(SerializeFMUstate)
IDLE(DeSerializeFMUstate) IDLE(SetRealInputDerivatives) IDLE(GetRealOutputDerivatives) IDLE(CancelStep)
IDLE(GetStatus) IDLE(GetRealStatus) IDLE(GetIntegerStatus) IDLE(GetBooleanStatus) IDLE(GetStringStatus)
