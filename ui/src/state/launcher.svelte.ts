import { type Sample, type Task, commands } from '../bindings';
import { Run } from '../run/run.svelte';
import { Draft } from '../task/draft.svelte';
import { createSampleDraft } from '../task/samples';
import { app } from './app.svelte';
import { confirmation } from './confirmation.svelte';
import { toasts } from './toasts.svelte';

/** Delays each action of a sample so that the user can read its probabilities. */
const SAMPLE_SLOW_MOTION_MS = 500;

interface StartOptions {
  paused?: boolean;
  /** Index of the task step to pause before. */
  pauseAtStep?: number;
  /** The task to run instead of `draft.task`. */
  taskOverride?: Task;
  sample?: boolean;
}

async function confirmRerun(task: Task) {
  const text = await commands.getRerunWarning(task);
  return !text || confirmation.confirm({ title: 'This may already have happened', text, confirmLabel: 'Run it again' });
}

/** Starts runs and stores the options for the next run. */
class Launcher {
  starting = $state(false);
  record = $state(false);
  /** Authorizes every sensitive action. It is reset when a run starts. */
  authorize = $state(false);
  /** Blocks every write. It stays on for later runs. */
  readOnly = $state(false);
  slowMotionMs = $state(0);

  /** Whether Run and Step are enabled. They resume a paused run, or start the task if no run is live. */
  readonly canAdvance = $derived(
    app.liveRun
      ? app.liveRun.paused && !app.liveRun.state.is_manual_control && !app.liveRun.prompt
      : !app.draft.isEmpty && !this.starting,
  );

  async advance(type: 'resume' | 'step') {
    if (!this.canAdvance) return;
    if (!app.liveRun) return this.start(app.draft, { paused: type === 'step' });
    app.liveRun.selectStep(undefined);
    await app.liveRun.sendCommand({ type });
  }

  toggleRecording() {
    if (app.liveRun) void app.liveRun.sendCommand({ type: 'record', on: !app.liveRun.state.is_recording });
    else this.record = !this.record;
  }

  startSample(sample: Sample) {
    return this.start(createSampleDraft(sample), { sample: true });
  }

  async start(draft: Draft, options: StartOptions = {}) {
    if (this.starting) return;
    if (draft.parseError) return app.showError(draft.parseError.message);
    this.starting = true;
    app.error = undefined;
    toasts.items = [];
    try {
      return await this.#launch(draft, options);
    } catch (error) {
      app.showError(error);
    } finally {
      this.starting = false;
    }
  }

  async #launch(draft: Draft, { paused = false, pauseAtStep, taskOverride, sample = false }: StartOptions) {
    const sourceTask = taskOverride ?? draft.task;
    const task = draft.path ? await commands.resolveFilePaths(sourceTask, draft.path) : sourceTask;
    if (!(await confirmRerun(task))) return;
    const slowMotionMs = this.slowMotionMs || (sample ? SAMPLE_SLOW_MOTION_MS : 0);
    const id = await commands.startRun({
      task,
      secrets: draft.secrets,
      authorize: this.authorize && !sample,
      read_only: this.readOnly,
      paused,
      record: this.record || sample,
      slow_motion_ms: slowMotionMs,
      breakpoints: { ...app.breakpoints, task_steps: pauseAtStep === undefined ? [] : [pauseAtStep] },
    });
    this.authorize = false;
    // The backend's event for the run's start can arrive before or after `startRun` returns.
    const run = app.addRun(new Run(id));
    Object.assign(run, { live: !run.state.result, slowMotionMs });
    app.runs.find((other) => other.draft === draft)?.revertDraft();
    // The journal stores the task, so a draft with no file has no unsaved changes.
    if (!draft.path && !taskOverride) draft.markSaved();
    run.setDraft(draft);
    if (draft === app.newDraft) app.newDraft = new Draft();
    app.selectRun(run);
    return run;
  }
}

export const launcher = new Launcher();
