#include "master/mrctl/sql/signals.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

int mr_signals_open(struct mr_signals *signals, struct mr_error *error)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH, SIGCHLD};
    *signals = (struct mr_signals){0};
    sigset_t taken;
    bool is_well = sigemptyset(&taken) == 0 && signal(SIGCHLD, SIG_DFL) != SIG_ERR;
    for (size_t i = 0; is_well && i < MR_COUNT(numbers); i++) {
        struct sigaction action;
        is_well = sigaction(numbers[i], NULL, &action) == 0 &&
                  (action.sa_handler == SIG_IGN || sigaddset(&taken, numbers[i]) == 0);
    }
    if (!is_well || (signals->descriptor = signalfd(-1, &taken, SFD_CLOEXEC)) < 0 ||
        sigprocmask(SIG_BLOCK, &taken, &signals->before) != 0)
        return mr_fail_errno(error, "cannot catch signals");
    return 0;
}

int mr_signals_wait(struct mr_signals *signals, int input, struct mr_error *error)
{
    struct pollfd waited[] = {{signals->descriptor, POLLIN}, {input, POLLIN}};
    struct signalfd_siginfo caught;
    if (TEMP_FAILURE_RETRY(poll(waited, MR_COUNT(waited), -1)) < 0)
        return mr_fail_errno(error, "cannot wait for input");
    if (waited[0].revents == 0)
        return 0;
    if (TEMP_FAILURE_RETRY(read(signals->descriptor, &caught, sizeof caught)) != sizeof caught)
        return mr_fail_errno(error, "cannot read a signal");
    int number = (int)caught.ssi_signo;
    signals->fatal = number == SIGTERM || number == SIGHUP ? number : signals->fatal;
    return number;
}

int mr_signals_suspend(struct mr_error *error)
{
    sigset_t stop;
    if (sigemptyset(&stop) != 0 || sigaddset(&stop, SIGTSTP) != 0 || raise(SIGTSTP) != 0 ||
        sigprocmask(SIG_UNBLOCK, &stop, NULL) != 0 || sigprocmask(SIG_BLOCK, &stop, NULL) != 0)
        return mr_fail_errno(error, "cannot suspend mrctl");
    return 0;
}

int mr_signals_close(struct mr_signals *signals, struct mr_error *error)
{
    if (close(signals->descriptor) != 0 || (signals->fatal != 0 && raise(signals->fatal) != 0) ||
        sigprocmask(SIG_SETMASK, &signals->before, NULL) != 0)
        return mr_fail_errno(error, "cannot let signals through");
    return 0;
}
