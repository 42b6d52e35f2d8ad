import type { Decision, QuestionResult, ScoredOption } from '../bindings';

export const rankOptions = (question: QuestionResult) =>
  question.options.toSorted((a, b) => b.probability - a.probability);

export const isYesNoQuestion = ({ options }: QuestionResult) =>
  options.length === 2 && options.every(({ name }) => name === 'yes' || name === 'no');

export interface ControlOption {
  question: QuestionResult;
  option: ScoredOption;
}

/** Maps each control id to its option, preferring used questions and then the highest probability. */
export function indexOptionsByControl(decision: Decision | null | undefined): Map<number, ControlOption> {
  const best = new Map<number, ControlOption>();
  const getPriority = ({ question, option }: ControlOption) => Number(question.used) * 2 + option.probability;
  for (const question of decision?.heads ?? []) {
    if (!question.id.includes('target')) continue;
    for (const option of question.options) {
      if (typeof option.control !== 'number') continue;
      const previous = best.get(option.control);
      if (!previous || getPriority({ question, option }) > getPriority(previous))
        best.set(option.control, { question, option });
    }
  }
  return best;
}

/** Returns the id of the control that `decision` acts on. */
export function getTargetId(decision: Decision | null | undefined): number | undefined {
  const subject = decision?.pick.type === 'act' ? decision.pick.action : decision?.pick;
  return subject && 'target' in subject ? (subject.target ?? undefined) : undefined;
}

/** Formats the operation and its target id, such as `CLICK [7]`. */
export function formatDecision(decision: Decision): string {
  const { pick } = decision;
  const target = getTargetId(decision);
  const operation = (pick.type === 'act' ? pick.action.do : pick.type).toUpperCase();
  return target === undefined ? operation : `${operation} [${target}]`;
}
