import type { Command, Mask, Note, RunStart, RunState, RunUpdate, StepDetail } from '../bindings';
import { commands } from '../bindings';
import { type StatusBadge, getStatusBadge } from '../format';
import { Draft } from '../task/draft.svelte';
import { VideoOptions } from '../video/options.svelte';
import { type ControlOption, getTargetId, indexOptionsByControl } from './decision';
import { getFrameAt } from './frames';
import { RunStep } from './step';

type Side = 'before' | 'after';
type Detail = Partial<StepDetail> & { step: number };

/** The screencast lags an action by one or two frames. */
const PAINT_LAG_MS = 250;
const END_MS = 2 ** 32 - 1;

/** The state of a run until its first update. */
export const INITIAL_STATE: RunState = {
  url: '',
  viewport: { width: 1280, height: 800 },
  pause_cause: null,
  prompt: null,
  breakpoints: { below: null, margin: null, operations: [], addresses: [], steps: [], task_steps: [] },
  is_manual_control: false,
  is_recording: false,
  edited_goal: null,
  result: null,
};

/** A live or saved run: a copy of the shell's `RunModel`, and the user's selection in it. */
export class Run {
  start: RunStart | undefined = $state.raw();
  state = $state.raw(INITIAL_STATE);
  steps: RunStep[] = $state([]);
  notes: Note[] = $state([]);
  promptTitle: string | null = $state(null);
  /** The text of the rule that the open prompt offers to save. */
  promptRule: string | null = $state(null);
  costLabel: string | null = $state(null);
  denialLabels: string[] = $state.raw([]);
  /** These two are updated from the changed steps, so that no live update scans all of `steps`. */
  longestStepMs = $state(1);
  hasDecisions = $state(false);

  live = $state(false);
  /** The CLI or MCP client that controls the run, or `undefined` if the window started it. */
  client: string | undefined = $state();
  /** The run's task, which the user can edit and run again. */
  draft = $state.raw(new Draft());
  readonly videoOptions = new VideoOptions();
  /** The index of the step that the user selected, or `undefined` to follow the last step. */
  selectedIndex: number | undefined = $state();
  #side: Side = $state('before');
  /** A command that was sent and has not taken effect, so that the status reflects a click immediately. */
  pendingCommand: 'pause' | 'stop' | undefined = $state();
  /** From 0 to 1 while a video is being rendered. */
  renderProgress: number | undefined = $state();
  /** The path of the recording in the run's directory. */
  recordingPath: string | null = $state(null);
  slowMotionMs = $state(0);
  /** The value of `performance.now()` when the open prompt arrived. */
  promptedAt = $state(0);

  #initialDraft = new Draft();
  /** Only the details of the last step and of the displayed step are kept in memory. */
  #latestDetail: Detail = $state.raw({ step: 0 });
  #loadedDetail: Detail = $state.raw({ step: 0 });

  readonly title = $derived.by(() => (this.draft.isEmpty && (this.client ?? this.start?.client)) || this.draft.title);
  readonly following = $derived(this.live && this.selectedIndex === undefined);
  readonly requestedIndex = $derived(this.selectedIndex ?? this.steps.length - 1);
  /** The index of the displayed step. It changes once the requested step has loaded, so a move needs one paint. */
  readonly stepIndex = $derived.by(() => {
    const loadedIndex = this.#loadedDetail.step - 1;
    const isLoaded = !this.following && this.steps[loadedIndex]?.number === this.#loadedDetail.step;
    return isLoaded ? loadedIndex : this.requestedIndex;
  });
  readonly step = $derived(this.steps[this.stepIndex]);
  readonly prompt = $derived(this.live ? this.state.prompt : null);
  readonly detail = $derived.by(() => {
    if (!this.following) return this.#loadedDetail;
    return this.#latestDetail.step === this.step?.number ? this.#latestDetail : undefined;
  });
  readonly optionsByControl = $derived(indexOptionsByControl(this.detail?.decision));
  /** The id of the control that the displayed step acts on. */
  readonly targetId = $derived.by(() => {
    const action = this.step?.action?.action ?? this.step?.approval?.request.action ?? this.step?.record.held?.action;
    return action && 'target' in action ? action.target?.id : getTargetId(this.detail?.decision);
  });
  readonly url = $derived((this.selectedIndex === undefined ? undefined : this.step?.record.url) ?? this.state.url);
  /** The current goal, regardless of the displayed step. */
  readonly goal = $derived(this.#latestDetail.input?.goal ?? this.state.edited_goal ?? '');
  readonly paused = $derived(this.live && this.state.pause_cause !== null);
  /** Whether the displayed step's decision is waiting to run, so that the user can override it. */
  readonly held = $derived(this.paused && this.step === this.steps.at(-1) && Boolean(this.step?.record.held));

  readonly statusBadge: StatusBadge = $derived.by(() => {
    if (this.state.result) return getStatusBadge(this.state.result.status);
    if (!this.live) return getStatusBadge(this.pendingCommand === 'stop' ? 'aborted' : null);
    if (this.pendingCommand === 'stop') return { label: 'Stopping', tone: 'muted' };
    if (this.state.is_manual_control) return { label: 'You have the page', tone: 'warning' };
    if (this.prompt) return { label: 'Needs you', tone: 'warning' };
    if (this.paused) return { label: 'Paused', tone: 'accent' };
    return { label: this.pendingCommand ? 'Pausing' : 'Running', tone: 'accent' };
  });

  /** `id` is the path of the run's directory. */
  constructor(readonly id: string) {}

  /** Discards any state loaded from disk, because the updates of a live run start from its first event. */
  startLive(client: string | undefined) {
    this.#reset();
    this.live = true;
    this.client = client;
  }

  #reset() {
    this.state = INITIAL_STATE;
    this.steps = [];
    this.notes = [];
    this.#latestDetail = this.#loadedDetail = { step: 0 };
  }

  applyUpdate(update: RunUpdate) {
    if (update.start) this.start = update.start;
    if (update.start && this.draft.isEmpty) this.setDraft(new Draft(update.start.task));
    this.state = update.state;
    this.promptTitle = update.prompt_title;
    this.promptRule = update.prompt_rule;
    this.costLabel = update.cost_label;
    this.denialLabels = update.denial_labels;
    for (const [offset, labeledStep] of update.steps.entries()) {
      const step = new RunStep(labeledStep);
      this.steps[update.first_step_index + offset] = step;
      this.longestStepMs = Math.max(this.longestStepMs, step.durationMs);
      this.hasDecisions ||= step.record.min_score !== null;
    }
    for (const note of update.notes) this.notes.push(note);
    for (const { observation, ...detail } of update.details)
      this.#updateLatestDetail(observation ? { ...detail, observation } : detail);
    if (update.is_new_prompt) this.promptedAt = performance.now();
    if (this.state.result || (this.pendingCommand === 'pause' && this.paused)) this.pendingCommand = undefined;
  }

  /** Merges `changes` into the latest detail, or replaces that detail if it belongs to another step. */
  #updateLatestDetail(changes: Detail) {
    this.#latestDetail = this.#latestDetail.step === changes.step ? { ...this.#latestDetail, ...changes } : changes;
    if (this.following || this.#loadedDetail.step === changes.step) this.#loadedDetail = this.#latestDetail;
  }

  /** Loads the run from its directory. If it did not complete and its last action failed, selects that step. */
  async load() {
    const [update] = await Promise.all([commands.openRun(this.id), this.findRecording()]);
    this.#reset();
    this.applyUpdate(update);
    const lastActionIndex = this.steps.findLastIndex((step) => step.actionResult || step.approval);
    const hasFailed = this.state.result?.status !== 'complete' && this.steps[lastActionIndex]?.hasFailed;
    this.selectStep(this.selectedIndex ?? (hasFailed ? lastActionIndex : undefined));
    // Timings, scores and costs require parsing the whole journal, so they arrive later.
    void commands.readFullSteps(this.id).then((fullUpdate) => this.live || this.applyUpdate(fullUpdate));
  }

  async findRecording() {
    this.recordingPath = await commands.findRecording(this.id);
  }

  setDraft(draft: Draft) {
    this.draft = draft;
    this.#initialDraft = draft.copy();
  }

  /** Restores the task that this run started with, after a new run has taken the edited draft. */
  revertDraft() {
    this.draft = this.#initialDraft.copy();
  }

  /** Selects the step at `index`, clamped to the valid range. `undefined` follows the last step. */
  selectStep(index: number | undefined) {
    this.selectedIndex = index === undefined ? undefined : Math.max(0, Math.min(index, this.steps.length - 1));
  }

  selectStepByNumber(number: number) {
    this.selectStep(this.steps.findIndex((step) => step.number === number));
  }

  /** Whether the run failed at `step`. It can fail before the step acts, such as when a target is not found. */
  hasFailedAt(step: RunStep) {
    return this.statusBadge.tone === 'error' && step === this.steps.at(-1);
  }

  /** Whether the frame before or after the step's action is displayed. With no selection, it is the final frame. */
  get side(): Side {
    return this.selectedIndex === undefined ? 'after' : this.#side;
  }

  set side(side: Side) {
    this.selectStep(this.requestedIndex);
    this.#side = side;
  }

  /** Loads the detail of `step` and returns the frame at `ms`. Awaiting both keeps the boxes and the frame in sync. */
  async loadStep(step: number, ms: number) {
    const cached = [this.#latestDetail, this.#loadedDetail].find((detail) => detail.step === step);
    const [frame, detail] = await Promise.all([
      getFrameAt(this.id, ms),
      cached ?? commands.readStepDetail(this.id, step),
    ]);
    this.#loadedDetail = this.#latestDetail.step === step ? this.#latestDetail : detail;
    return frame;
  }

  /** Returns the time of the frame that shows the page before or after the step at `index`. */
  getFrameTime(index: number, side: Side): number {
    const action = this.steps[index]?.action;
    const next = this.steps[index + 1];
    if (side === 'before') return action?.started_ms ?? next?.record.started_ms ?? END_MS;
    if (!next) return END_MS;
    const finishedMs = action?.completion?.at_ms ?? next.record.started_ms;
    return Math.min(finishedMs + PAINT_LAG_MS, next.action?.started_ms ?? END_MS);
  }

  async sendCommand(command: Command) {
    if (command.type === 'pause' || command.type === 'stop') this.pendingCommand = command.type;
    if (command.type === 'resume' || command.type === 'step') this.pendingCommand = undefined;
    // An idle MCP session handles Stop only at its client's next call, so do not wait for it to end.
    if (command.type === 'stop' && this.client) this.live = false;
    await commands.sendCommand(this.id, command);
  }

  toggleManualControl() {
    this.selectStep(undefined);
    return this.sendCommand({ type: this.state.is_manual_control ? 'hand_back' : 'take_over' });
  }

  async revoke() {
    await commands.revokeAccess(this.id);
    await this.sendCommand({ type: 'stop' });
  }

  /** Overrides the held decision with `option`. */
  chooseOption({ question, option }: ControlOption) {
    if (!this.held || !this.step || !option.pick) return;
    void this.sendCommand({ type: 'choose', step: this.step.number, head: question.id, option: option.name });
  }

  /** Applies `mask` to all later frames, and adds it to the draft for later runs. */
  addMask(mask: Mask) {
    this.draft.addItem('masks', mask);
    void this.sendCommand({ type: 'add_mask', mask });
  }

  async addNote(text: string) {
    const step = this.step?.number ?? 0;
    if (this.live) await this.sendCommand({ type: 'note', step, text });
    else this.notes = await commands.addNote(this.id, step, text);
  }

  /** Observes the live page again, because it may have changed since the last step's observation. */
  async refreshObservation() {
    const observation = await commands.observePage(this.id);
    this.#updateLatestDetail({ step: this.steps.at(-1)?.number ?? 0, observation });
  }
}
