import type { Breakpoints, Sample } from '../bindings';
import { INITIAL_STATE, type Run } from '../run/run.svelte';
import { Draft } from '../task/draft.svelte';
import { confirmation } from './confirmation.svelte';
import { view } from './view.svelte';

const confirmDiscard = ({ title }: Draft) =>
  confirmation.confirm({
    title: 'Discard the task?',
    text: `Your changes to "${title}" are not saved.`,
    confirmLabel: 'Discard',
  });

/** The open runs, the draft that has not been run, and the selection among them. */
class App {
  runs: Run[] = $state.raw([]);
  run: Run | undefined = $state.raw();
  newDraft = $state.raw(new Draft());
  samples: Sample[] = $state.raw([]);
  /** The names of the `--secret` arguments. */
  cliSecretNames: string[] = $state.raw([]);
  /** The error from the last attempt to open a file or start a run. */
  error: string | undefined = $state();
  /** The breakpoints of the selected live run and of the next run. */
  breakpoints: Breakpoints = $state(INITIAL_STATE.breakpoints);

  readonly draft = $derived(this.run?.draft ?? this.newDraft);
  readonly liveRun = $derived(this.run?.live ? this.run : undefined);
  /** Runs with an open prompt, oldest prompt first. */
  readonly promptQueue = $derived(this.runs.filter((run) => run.prompt).sort((a, b) => a.promptedAt - b.promptedAt));

  findRun(id: string) {
    return this.runs.find((run) => run.id === id);
  }

  /** Adds `run` and returns it. If a run with the same id is open, returns that run instead. */
  addRun(run: Run): Run {
    const existing = this.findRun(run.id);
    if (!existing) this.runs = [run, ...this.runs];
    return existing ?? run;
  }

  selectRun(run: Run | undefined) {
    this.run = run;
    this.error = undefined;
    // `run` reports its breakpoints only after it starts, so ignore them until it has a step.
    if (run?.live && run.step) this.breakpoints = { ...run.state.breakpoints, task_steps: [] };
    Object.assign(view, { page: 'run', panel: 'decision', tool: undefined, highlight: undefined, popover: undefined });
  }

  /** Selects `run` and its live view, where its open prompt is displayed. */
  showPrompt(run: Run) {
    this.selectRun(run);
    run.selectStep(undefined);
  }

  async requestCloseRun(run: Run) {
    if (!run.draft.hasUnsavedChanges || (await confirmDiscard(run.draft))) this.closeRun(run.id);
  }

  closeRun(id: string) {
    this.runs = this.runs.filter((run) => run.id !== id);
    if (this.run?.id === id) this.run = undefined;
  }

  async createTask() {
    await this.openDraft(new Draft());
    await view.focusElement('url');
  }

  /** Replaces `newDraft` with `draft`, unless the user declines to discard its changes. */
  async openDraft(draft: Draft) {
    const previous = this.newDraft;
    const needsConfirmation = previous.hasUnsavedChanges || (!previous.isEmpty && previous.isEdited);
    if (!needsConfirmation || (await confirmDiscard(previous))) this.newDraft = draft;
    this.selectRun(undefined);
  }

  showError(error: unknown) {
    view.page = 'run';
    this.error = String(error);
  }
}

export const app = new App();
