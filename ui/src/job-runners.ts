// Backend commands can complete out of order. These runners order the jobs that send them.

type Job = () => Promise<void>;

/** Returns a function that runs each job after the previous one has resolved or rejected. */
export function createSerialJobRunner(): (job: Job) => Promise<void> {
  let lastJob = Promise.resolve();
  return (job) => (lastJob = lastJob.then(job, job));
}

/** Returns a function that runs one job at a time. Only the latest queued job runs next, even after a failure. */
export function createLatestJobRunner(): (job: Job) => Promise<void> {
  let isRunning = false;
  let queuedJob: Job | undefined;
  return async function runJob(job) {
    queuedJob = isRunning ? job : undefined;
    if (isRunning) return;
    isRunning = true;
    try {
      await job();
    } finally {
      isRunning = false;
      if (queuedJob) void runJob(queuedJob);
    }
  };
}
