// Explains why an element is, or is not, among a snapshot's controls.
import { findHitPoint } from '../act/hit-test';
import { type Control, type Explanation } from '../bindings';
import { getElementAtPoint, queryAll } from '../dom';
import { generateAssertion } from './assertion-generator';
import { describeElement, getBlockingModal } from './context';
import { describeControl } from './control';
import { hasControlId } from './control-ids';
import { findControlsByName } from './locate';
import { getVisibleProxy } from './proxy-element';
import { CONTROL_SELECTOR, findEnclosingControl, getControlRole, isDisabled } from './roles';
import { getHiddenReason, isInViewport } from './visibility';

type Availability = Pick<Explanation, 'standing' | 'detail'> & { control?: Control };

const explainElement = (element: Element): Explanation => ({
  control: null,
  ...getAvailability(element),
  check: generateAssertion(element) ?? null,
});

function getAvailability(element: Element): Availability {
  const proxy = getVisibleProxy(element);
  if (!proxy)
    return {
      standing: 'hidden',
      detail: `${element.localName} is hidden: ${getHiddenReason(element) ?? 'it is not drawn'}`,
    };
  if (!getControlRole(element))
    return { standing: 'not_a_control', detail: `${describeElement(element)} has no role, listener or pointer cursor` };
  const wasInSnapshot = hasControlId(element);
  const control = describeControl(element);
  const name = `${control.role} "${control.name}"`;
  if (isDisabled(element)) return { standing: 'disabled', detail: `${name} is disabled`, control };
  const occluder = getBlockingModal(element) ?? (isInViewport(proxy) ? findHitPoint(element).occluder : undefined);
  if (occluder) return { standing: 'covered', detail: `${name} is covered by ${describeElement(occluder)}`, control };
  if (!isInViewport(proxy))
    return {
      standing: wasInSnapshot ? 'off_screen' : 'over_budget',
      detail: `${name} is off screen${wasInSnapshot ? '' : ', beyond what a snapshot reads'}`,
      control,
    };
  return wasInSnapshot
    ? { standing: 'offered', detail: `${name} was read`, control }
    : { standing: 'over_budget', detail: `${name} was not in the last snapshot`, control };
}

/** Explains the topmost control at (`x`, `y`), or else an occluded or hidden control there. */
export function explainAtPoint(x: number, y: number): Explanation {
  const topElement = getElementAtPoint(x, y) ?? document.documentElement;
  const findOccludedControl = (): Element | undefined =>
    queryAll(CONTROL_SELECTOR).find((element) => {
      const box = element.getBoundingClientRect();
      return x >= box.left && x < box.right && y >= box.top && y < box.bottom;
    });
  return explainElement(findEnclosingControl(topElement) ?? findOccludedControl() ?? topElement);
}

export const explainByName = (name: string): Explanation[] => findControlsByName(name).slice(0, 20).map(explainElement);
