// Row actions: controls that a page conceals until their row is hovered or has the focus.
import { findClosest, getParentElement, hasSimilarSibling, inclusiveAncestors, isSubtreeSmall } from '../dom';
import { memoizeByElement } from '../element-cache';
import { boxesOverlap, hasArea } from '../geometry';
import { Signal, dispatchSignal } from '../signals';
import { type RevealTrigger, findRevealTrigger, hasUnreadableSheet } from './reveal-rules';
import { getVisibility, isElementVisible } from './visibility';

export interface Concealment {
  /** The outermost concealed element. */
  group: Element;
  /** The closest visible ancestor of `group`, which the pointer must be over. */
  anchor: Element;
  row: Element;
  trigger: RevealTrigger;
}

const MAX_GROUP_SIZE = 60;
const MAX_ROW_DEPTH = 8;
const GEOMETRY_PROPERTIES = 'position left right top transform translate width max-width height max-height'.split(' ');

const knownGroups = new WeakMap<Element, RevealTrigger>();

/** A row's text excludes its group even while that is shown, so that hovering changes no fingerprint. */
export const isRowActionGroup = (element: Element): boolean => knownGroups.has(element);

function isConcealed(element: Element): boolean {
  const { hiddenReason, style, box, ownClip, contentClip } = getVisibility(element);
  return (
    hiddenReason !== undefined ||
    style.visibility !== 'visible' ||
    !hasArea(contentClip.scrollable) ||
    (hasArea(box) && !boxesOverlap(box, ownClip.scrollable))
  );
}

/** Returns the properties of which one must change for `element` to be shown. Empty if only its geometry hides it. */
function getHidingProperties(element: Element, parent: Element): string[] {
  const style = getComputedStyle(element);
  if (style.display === 'none') return ['display'];
  if (style.visibility !== 'visible' && getComputedStyle(parent).visibility === 'visible') return ['visibility'];
  return Number(style.opacity) < 0.05 ? ['opacity'] : [];
}

function findOwnRow(group: Element): Element | undefined {
  if (findClosest(group, 'nav,[role=navigation],[role=menubar]')) return undefined;
  const ancestors = [...inclusiveAncestors(getParentElement(group)).take(MAX_ROW_DEPTH)];
  return (
    ancestors.find((ancestor) => ancestor.matches('tr,li,article,[role=row],[role=listitem],[role=treeitem]')) ??
    ancestors.find(hasSimilarSibling)
  );
}

/** Without a rule to read, a group counts if it keeps its space in the row, unlike a closed menu or a tooltip. */
function inferTrigger(group: Element, row: Element, properties: string[]): RevealTrigger | undefined {
  const keepsSpace =
    properties.length > 0 &&
    !group.matches('[role=menu],[role=tooltip],[role=dialog]') &&
    boxesOverlap(group.getBoundingClientRect(), getVisibility(row).box) &&
    group.getBoundingClientRect().bottom <= getVisibility(row).box.bottom + 1;
  const hasHoverListener = (): boolean =>
    row.matches('[onmouseenter],[onmouseover]') || dispatchSignal(Signal.hasHoverListener, row);
  return keepsSpace && (hasUnreadableSheet() || hasHoverListener()) ? 'hover' : undefined;
}

function inspectGroup(group: Element, parent: Element): Concealment | undefined {
  const row = isSubtreeSmall(group, MAX_GROUP_SIZE) ? findOwnRow(group) : undefined;
  const anchor = row && findClosest(parent, isElementVisible);
  if (!row || !anchor) return undefined;
  const properties = getHidingProperties(group, parent);
  // A transition keeps a group concealed for a while after its rule has begun to apply.
  const trigger =
    (row.matches(':hover,:focus-within') ? knownGroups.get(group) : undefined) ??
    findRevealTrigger(group, properties.length > 0 ? properties : [...GEOMETRY_PROPERTIES, 'clip', 'clip-path']) ??
    inferTrigger(group, row, properties);
  if (trigger) knownGroups.set(group, trigger);
  return trigger && { group, anchor, row, trigger };
}

/** Returns how to reveal `element`, if it is currently concealed in a group of row actions. */
export const findConcealment = memoizeByElement((element): Concealment | undefined => {
  let outermost = element;
  for (let depth = 0; depth < MAX_ROW_DEPTH && isConcealed(outermost); depth++) {
    const parent = getParentElement(outermost);
    if (!parent || outermost.ariaHidden === 'true') break;
    if (!isConcealed(parent)) return outermost === element ? inspectGroup(element, parent) : findConcealment(outermost);
    // A closed menu inside the group stays hidden.
    if (getHidingProperties(outermost, parent).length > 0) break;
    outermost = parent;
  }
  return undefined;
});

/** Moves the focus into the row of a concealed `control`, if hovering does not reveal it. */
export function focusRow(control: Element): void {
  const concealment = findConcealment(control);
  if (concealment?.trigger !== 'focus') return;
  for (const candidate of [
    control,
    concealment.row,
    ...concealment.row.querySelectorAll('a,button,input,[tabindex]'),
  ]) {
    if (candidate instanceof HTMLElement) candidate.focus({ preventScroll: true });
    if (concealment.row.matches(':focus-within')) return;
  }
}
