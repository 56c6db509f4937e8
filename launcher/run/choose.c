/* Which sampler serves a run. Each candidate is tried, since no sysctl tells all that a host forbids. */
#include <unistd.h>

#include "launcher/fail.h"
#include "launcher/python/sampler.h"
#include "launcher/run/session.h"
#include "shared/base/say.h"

/* Returns NULL, or why the sampler cannot serve. */
static const char *try_sampler(struct session *session, const struct sampler *sampler)
{
    struct command *command = session->command;
    const char *refusal = NULL;
    if (command) {
        struct environment environment = environment_copy(&session->arena, environ);
        if (sampler->prepare && (refusal = sampler->prepare(session, &environment)))
            return refusal;
        session->pid = command_fork(command, environment.list.items);
    }
    refusal = sampler->begin(session);
    if (refusal && command)
        command_abandon(command);
    session->sampler = refusal ? NULL : sampler;
    return refusal;
}

static const char *try_library(struct session *session)
{
    const char *refusal = try_sampler(session, &signal_sampler_injected);
    if (refusal && !try_sampler(session, &signal_sampler_by_environment)) {
        say("%s; profiling through the environment instead", refusal);
        return NULL;
    }
    return refusal;
}

static const char *why_not_library(enum executable_kind kind)
{
    switch (kind) {
    case EXECUTABLE_STATIC:
        return "it is a static program, which loads no library";
    case EXECUTABLE_GO:
        return "it is a Go program, whose threads the library cannot follow";
    case EXECUTABLE_FOREIGN:
        return "it is built for another architecture or libc than the library";
    case EXECUTABLE_SETUID:
        return "it is set-uid or has file capabilities, which profiling would take away (root can use --pid)";
    default:
        return NULL;
    }
}

static void choose_python(struct session *session)
{
    if (!session->command)
        session->pid = session->settings->pid;
    const char *refusal = try_sampler(session, &python_sampler);
    if (refusal && session->command)
        fail("cannot profile %s: %s", session->command->words[0], refusal);
    if (refusal)
        fail("cannot attach to %d: %s", session->pid, refusal);
}

void sampler_choose(struct session *session)
{
    struct command *command = session->command;
    if (session->settings->sampler == SAMPLER_PYTHON) {
        choose_python(session);
        return;
    }
    if (!command)
        fail("attaching is not built yet");
    const char *refusal = why_not_library(command->kind);
    if (!refusal && !(refusal = try_library(session)))
        return;
    if (session->settings->sampler != SAMPLER_AUTO && command->kind != EXECUTABLE_SETUID)
        fail("cannot profile %s: %s", command->words[0], refusal);
    say("%s runs without a profile: %s", command->words[0], refusal);
    session->pid = command_fork(command, environ);
}
