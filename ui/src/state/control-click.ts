import type { Control } from '../bindings';
import type { Run } from '../run/run.svelte';
import { pickControl } from '../task/picking';
import { explainer } from './explainer.svelte';
import { view } from './view.svelte';

/** Handles a click on a control's box or table row, according to the active tool. */
export function handleControlClick(run: Run, control: Control) {
  const controlOption = run.optionsByControl.get(control.id);
  if (view.tool === 'explain') explainer.explainControl(run, control);
  else if (view.pickKind) void pickControl(run, view.pickKind, control);
  else if (controlOption) run.chooseOption(controlOption);
}
