// Adds steps, inputs and assertions to the draft from clicks on the page.

import { type Assertion, type Control, type Point, type Step, commands } from '../bindings';
import type { Run } from '../run/run.svelte';

export type PickKind = 'step' | 'input' | 'assertion';

export const withArticle = (kind: PickKind) => `${kind === 'step' ? 'a' : 'an'} ${kind}`;

export async function pickControl(run: Run, kind: PickKind, control: Control) {
  if (kind === 'step') run.draft.addStep(createStep(control));
  else if (kind === 'input') run.draft.addItem('inputs', { name: control.name, ...getInputValue(control) });
  else
    run.draft.addItem(
      'assertions',
      (run.following && (await getLiveAssertion(run, control))) || createRecordedAssertion(control),
    );
}

/** Adds an assertion for any element at `point` on the live page, including plain text. */
export async function pickPoint(run: Run, point: Point) {
  const { check } = await commands.explainPoint(run.id, point);
  if (!check) throw new Error('Nothing there can be asserted: it is private or hidden.');
  run.draft.addItem('assertions', check);
}

export function pickUrl(run: Run) {
  const { host, pathname } = new URL(run.url);
  run.draft.addItem('assertions', { urlContains: pathname === '/' ? host : pathname });
}

async function getLiveAssertion(run: Run, { id, name, rect, off_screen }: Control) {
  const center = { x: Math.round(rect.x + rect.width / 2), y: Math.round(rect.y + rect.height / 2) };
  const explanations = off_screen
    ? await commands.explainName(run.id, name)
    : [await commands.explainPoint(run.id, center)];
  return explanations.find(({ control }) => control?.id === id)?.check;
}

/** The journal stores no selectors, so `selector` is left empty for the user to fill in. */
function createRecordedAssertion({ name, checked, value, editable, options }: Control): Assertion {
  if (typeof checked === 'boolean') return { selector: '', checked };
  return editable || options?.length ? { selector: '', value: value ?? '' } : { textContains: name };
}

function createStep(control: Control): Step {
  const { name, role } = control;
  const target = { name, role, near: control.repeated ? control.context : undefined };
  if (control.options?.length) return { do: 'select', ...target, option: control.value ?? '' };
  if (control.kind === 'file') return { do: 'upload', ...target };
  if (control.editable) return { do: 'type', ...target, ...getInputValue(control) };
  if (role === 'checkbox' || role === 'switch') return { do: control.checked ? 'uncheck' : 'check', ...target };
  return { do: 'click', ...target };
}

function getInputValue(control: Control) {
  const words = control.name.toLowerCase().match(/[a-z0-9]+/g);
  return control.private ? { secret: words?.join('_') ?? 'secret' } : { text: control.value ?? '' };
}
