// Detects whether a drag changed anything, since a page that ignores one gives no error.
import { type ControlHandle } from '../bindings';
import { findElement } from '../read/locate';
import { getVisibleProxy } from '../read/proxy-element';
import { getVisibleText } from '../read/text';

const MAX_TEXT_LENGTH = 20_000;

let watchedElements: Element[] = [];
let initialState: unknown[] = [];
let wasDropped = false;

const recordDrop = (): void => void (wasDropped = true);

function readState(): unknown[] {
  const readElementState = (element: Element): unknown[] => [
    element.isConnected,
    element.parentNode,
    element.previousElementSibling,
    element.outerHTML.replace(/ (style|class)=""/g, ''),
    ...(element instanceof HTMLElement ? [element.offsetLeft, element.offsetTop] : []),
  ];
  return [
    ...watchedElements.flatMap(readElementState),
    document.getElementsByTagName('*').length,
    getVisibleText(document.documentElement, { maxLength: MAX_TEXT_LENGTH }),
  ];
}

/** Records the state of this document, and of those of `handles` that are in it. */
export function watchDrag(handles: ControlHandle[]): void {
  watchedElements = handles.flatMap((handle) => findElement(handle) ?? []);
  [initialState, wasDropped] = [readState(), false];
  addEventListener('drop', recordDrop, true);
}

/** A change that is only painted on a canvas cannot be read, so a drag over one counts as effective. */
export function didDragHaveEffect(): boolean {
  removeEventListener('drop', recordDrop, true);
  const hasCanvas = watchedElements.some((element) => element.matches('canvas,:has(canvas)'));
  return wasDropped || hasCanvas || readState().some((value, index) => value !== initialState[index]);
}

/** Scrolls to the center, because a page scrolls by itself while a drag is near an edge. */
export function scrollToCenter(handle: ControlHandle): void {
  const element = findElement(handle);
  if (element) getVisibleProxy(element)?.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
}
