import { type Step, type Task, commands } from '../bindings';
import { getFileName } from '../format';
import { patchYaml } from './patch-yaml';

const getTaskTitle = (task: Task) =>
  task.name ||
  task.goal ||
  task.steps?.find((step) => step.goal)?.goal ||
  task.url?.replace(/^https?:\/\//, '') ||
  'Untitled task';

const getDirectory = (path: string) => path.slice(0, -getFileName(path).length);

/** An editable task and its YAML source. */
export class Draft {
  task: Task = $state({});
  /** Path of the file that the task was loaded from or saved to. */
  path: string | null = $state(null);
  /** Secret values for this task's runs. They are never saved. */
  secrets: Record<string, string> = $state({});
  /** The last YAML that failed to parse, with the value of `#content` at that time. */
  #rejectedYaml: { text: string; message: string; content: string } | undefined = $state.raw();
  /** The last text that was loaded or typed, and the task parsed from it. The form edits only `task`. */
  #source = $state.raw({ text: '', task: {} as Task });
  /** The contents of `path` at the last read or write. */
  #fileText: string | null = null;
  #savedContent = $state('');
  readonly #content = $derived.by(() => JSON.stringify([this.task, this.#source.text]));

  /** Set while the YAML is invalid and the task has had no other edit. `task` is then stale and must not run. */
  readonly parseError = $derived(this.#rejectedYaml?.content === this.#content ? this.#rejectedYaml : undefined);
  readonly isEmpty = $derived(!this.task.url && !this.task.goal && !this.task.steps?.length);
  readonly isEdited = $derived(this.#content !== this.#savedContent);
  /** Ignores a draft with no file and only a URL and a goal, which are quick to retype. */
  readonly hasUnsavedChanges = $derived.by(() => {
    const { steps, inputs, assertions } = this.task;
    if (this.parseError) return true;
    return this.isEdited && (this.path !== null || [steps, inputs, assertions].some((list) => list?.length));
  });
  readonly title = $derived(this.path && !this.task.name ? getFileName(this.path) : getTaskTitle(this.task));

  /** The confirmed steps, secrets and uploads, which are shown to the user before the task runs. */
  readonly privileges = $derived.by(() => {
    const { steps = [], inputs = [], browser } = this.task;
    const names = [...steps, ...inputs, browser?.http_auth].flatMap((part) => part?.secret || []);
    return {
      approvals: steps.filter((step) => step.confirm).map(describeStep),
      secrets: names.filter((name, index) => names.indexOf(name) === index),
      uploads: steps.flatMap((step) => step.file || []),
    };
  });

  constructor(task: Task = {}, file?: { path: string; text: string }) {
    this.#setSource(task, file?.text ?? '');
    this.path = file?.path ?? null;
    this.#fileText = file?.text ?? null;
    this.markSaved();
  }

  #setSource(task: Task, text: string) {
    this.#source = { text, task };
    this.task = structuredClone(task);
  }

  /** Records the current content as saved. */
  markSaved() {
    this.#savedContent = this.#content;
  }

  copy(): Draft {
    const copy = new Draft($state.snapshot(this.task));
    Object.assign(copy, { path: this.path, secrets: { ...this.secrets } });
    copy.#source = this.#source;
    copy.#fileText = this.#fileText;
    copy.markSaved();
    return copy;
  }

  async parseText(text: string) {
    try {
      this.#setSource(await commands.parseTask(text), text);
      this.#rejectedYaml = undefined;
    } catch (error) {
      this.#rejectedYaml = { text, message: String(error), content: this.#content };
    }
  }

  async toYaml(): Promise<string> {
    if (this.parseError) return this.parseError.text;
    if (this.isEmpty && !this.#source.text) return '';
    const source = this.#source;
    const [before, after] = await Promise.all([commands.formatTask(source.task), commands.formatTask(this.task)]);
    return patchYaml(source.text, before, after);
  }

  /** `overwrite` skips the check for external changes. It is set if the user chose `path` in the save dialog. */
  async save(path: string, overwrite: boolean) {
    if (this.path && getDirectory(this.path) !== getDirectory(path))
      this.task = await commands.resolveFilePaths(this.task, this.path);
    const task = $state.snapshot(this.task);
    const text = await commands.saveTask(path, task, await this.toYaml(), overwrite ? null : this.#fileText);
    this.#source = { text, task };
    this.#fileText = text;
    this.path = path;
    this.markSaved();
  }

  /** The task's steps, with a top-level `goal` expanded to a single step. */
  get steps(): Step[] {
    return this.task.goal ? [{ do: 'goal', goal: this.task.goal }] : (this.task.steps ?? []);
  }

  addStep(step: Step) {
    this.task.steps = [...this.steps, step];
    delete this.task.goal;
  }

  addItem<List extends 'inputs' | 'assertions' | 'masks'>(list: List, item: NonNullable<Task[List]>[number]) {
    Object.assign(this.task, { [list]: [...(this.task[list] ?? []), item] });
  }
}

export function describeStep(step: Step): string {
  if (step.goal) return step.goal;
  if (step.person) return `wait for a user: ${step.person}`;
  const subject = step.name
    ? `"${step.name}"`
    : (step.key ?? step.url ?? step.direction ?? step.text ?? step.gone ?? (step.ms ? `${step.ms} ms` : ''));
  return `${step.do.replace('_', ' ')} ${subject}`.trim();
}
