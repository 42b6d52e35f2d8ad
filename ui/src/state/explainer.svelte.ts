import { type Control, type Explanation, type Point, type Rect, type ControlAvailability, commands } from '../bindings';
import { formatControl } from '../format';
import { rankOptions } from '../run/decision';
import type { Run } from '../run/run.svelte';

interface ExplainResult {
  label: string;
  text: string;
  rect?: Rect;
}

type ControlStatus = Omit<Explanation, 'check'>;

const AVAILABILITY_LABELS: Record<ControlAvailability, string> = {
  offered: 'Offered',
  hidden: 'Hidden',
  covered: 'Covered',
  disabled: 'Disabled',
  off_screen: 'Off screen',
  over_budget: 'Cut by the budget',
  not_a_control: 'Not a control',
};

const NOT_OBSERVED: ExplainResult = {
  label: 'Not offered',
  text: 'This step did not read it. Only a live page can say whether it was hidden, too far off screen or absent.',
};

const containsPoint = ({ x, y, width, height }: Rect, point: Point) =>
  point.x >= x && point.x <= x + width && point.y >= y && point.y <= y + height;

function explainUnscored({ detail }: Run, control: Control): ExplainResult {
  const description = formatControl(control);
  if (!detail?.decision)
    return { label: 'Read', text: `${description} was read, but no decider was asked at this step.` };
  if (detail.observation?.lines.some((line) => line.control_ids?.includes(control.id)))
    return { label: 'Not offered', text: `${description} was in the page view, but in no question's options.` };
  return {
    label: AVAILABILITY_LABELS.over_budget,
    text: `${description} did not fit in the page view that the decider was given.`,
  };
}

function buildResult(run: Run, { standing: availability, detail, control }: ControlStatus): ExplainResult {
  const controlOption = control && run.optionsByControl.get(control.id);
  const rect = control?.rect;
  const wasObserved = control && (availability === 'offered' || availability === 'off_screen');
  if (!wasObserved) return { label: AVAILABILITY_LABELS[availability], text: detail, rect };
  if (!controlOption) return { ...explainUnscored(run, control), rect };
  const { question, option } = controlOption;
  if (question.is_unscored) return { label: 'Offered', text: `The decider did not score "${question.title}".`, rect };
  const ranking = rankOptions(question);
  const isChosen = question.used && question.choice === option.name;
  const score = `${option.label} scored ${option.probability.toFixed(2)}, number ${ranking.indexOf(option) + 1} of ${ranking.length} for "${question.title}".`;
  if (isChosen) return { label: 'Chosen', text: score, rect };
  if (question.used)
    return { label: 'Offered, scored low', text: `${score} The pick was ${ranking[0]?.label ?? ''}.`, rect };
  return { label: 'Offered', text: `${score} Another operation was chosen.`, rect };
}

/** Derives the status of `control` from the recorded observation alone. */
function getRecordedStatus(control: Control): ControlStatus {
  const detail = formatControl(control);
  if (control.covered_by) return { standing: 'covered', detail: `${detail} is under ${control.covered_by}`, control };
  return { standing: control.disabled ? 'disabled' : 'offered', detail, control };
}

/** Explains why an element was not chosen, from the live page or, for a past step, from the journal. */
class Explainer {
  results: ExplainResult[] = $state.raw([]);

  explainControl(run: Run, control: Control) {
    this.results = [buildResult(run, getRecordedStatus(control))];
  }

  async explainPoint(run: Run, point: Point) {
    if (run.following) this.#setLiveResults(run, [await commands.explainPoint(run.id, point)]);
    else this.#setRecordedResults(run, (control) => containsPoint(control.rect, point));
  }

  async explainName(run: Run, name: string) {
    if (run.following) return this.#setLiveResults(run, await commands.explainName(run.id, name), name);
    const containsName = (text: string) => text.toLowerCase().includes(name.toLowerCase());
    const line = run.detail?.observation?.lines.find(({ text }) => containsName(text));
    const textResult = line && {
      label: AVAILABILITY_LABELS.not_a_control,
      text: `It was read as plain text: ${line.text}`,
    };
    this.#setRecordedResults(run, (control) => containsName(control.name), textResult);
  }

  clear() {
    this.results = [];
  }

  #setLiveResults(run: Run, explanations: Explanation[], name = '') {
    const notFound = { label: 'Not on the page', text: `Nothing on this page is named "${name}".` };
    this.results =
      explanations.length > 0 ? explanations.map((explanation) => buildResult(run, explanation)) : [notFound];
  }

  #setRecordedResults(run: Run, matches: (control: Control) => boolean, fallback = NOT_OBSERVED) {
    const controls = run.detail?.observation?.controls.filter(matches) ?? [];
    this.results =
      controls.length > 0 ? controls.map((control) => buildResult(run, getRecordedStatus(control))) : [fallback];
  }
}

export const explainer = new Explainer();
