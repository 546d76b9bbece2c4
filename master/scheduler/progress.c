/* How far a job has come, as one number that never falls.
 *
 * A query adds stages as it goes, so its tasks cannot be counted beforehand. Instead, each task
 * that is done takes an even share of what its step has left. A stage that is planned later slows
 * the number down, and cannot take it back. */
#include "master/scheduler/state.h"

/* A plan that is still due is taken to add half as many tasks again. */
static double tasks_to_come(const struct mr_step *step, uint64_t known)
{
    return step->control != NULL && step->control->kind == MR_PLAN ? (double)known / 2 + 1 : 0;
}

static double advance(struct mr_step *step)
{
    uint64_t done = 0, known = 0;
    if (step->phase == MR_STEP_CLOSED)
        return 1;
    MR_EACH(stage, step->stages) {
        known += (*stage)->tasks.count;
        done += (*stage)->is_released ? (*stage)->tasks.count : (*stage)->done;
    }
    if (step->phase == MR_STEP_COMMITTING) {
        step->share_done = 1;
    } else if (done > step->tasks_done) {
        double left = (double)(known - step->tasks_done) + tasks_to_come(step, known);
        step->share_done += (1 - step->share_done) * (double)(done - step->tasks_done) / left;
    }
    step->tasks_done = done;
    return step->share_done;
}

void mr_progress_refresh(struct mr_scheduled_job *job)
{
    struct mr_status *status = &job->record.status;
    double steps_done = 0;
    if (mr_status_is_final(status) || job->steps.count == 0)
        return;
    MR_EACH(step, job->steps)
        steps_done += advance(step);
    status->percent = MR_MIN((uint64_t)(100 * steps_done / (double)job->steps.count), 99);
}
