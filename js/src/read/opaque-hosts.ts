// Finds visible custom elements with no readable content, which may host a closed shadow root that the hook missed.
import { getShadowRoot, queryAll } from '../dom';
import { isElementVisible } from './visibility';

const reportedHosts = new WeakSet<Element>();
const pendingHosts: Element[] = [];

/** Queues each element at most once. */
export function queueIfOpaqueHost(element: Element): void {
  if (
    !element.localName.includes('-') ||
    element.firstElementChild ||
    getShadowRoot(element) ||
    reportedHosts.has(element) ||
    !isElementVisible(element)
  )
    return;
  reportedHosts.add(element);
  pendingHosts.push(element);
}

export const countOpaqueHosts = (): number => pendingHosts.length;

export function findOpaqueHosts(): number {
  queryAll(':empty,:not(:defined)').forEach(queueIfOpaqueHost);
  return pendingHosts.length;
}

export const takeOpaqueHost = (): Element | undefined => pendingHosts.pop();
