// Maps frame ids to their owner elements in the parent document.
import { type FramePosition, type FrameTransform } from '../bindings';
import { describeBlockingModal } from './context';

const frameIds = new WeakMap<Element, string>();
const frameOwners = new Map<string, WeakRef<Element>>();

export const isFrame = (element: Element): boolean => element.localName === 'iframe' || element.localName === 'frame';

export function registerFrame(owner: Element, frameId: string): void {
  frameIds.set(owner, frameId);
  frameOwners.set(frameId, new WeakRef(owner));
}

export const getFrameId = (owner: Element): string | undefined => frameIds.get(owner);

export const getFrameOwner = (frameId: string): Element | undefined => frameOwners.get(frameId)?.deref();

/** Returns the origin of the frame's viewport in this document, and its scale under CSS transforms. */
export function getFrameTransform(owner: Element): FrameTransform {
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const scale = owner instanceof HTMLElement && owner.offsetWidth > 0 ? box.width / owner.offsetWidth : 1;
  return {
    x: box.left + (owner.clientLeft + parseFloat(style.paddingLeft)) * scale,
    y: box.top + (owner.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  };
}

export const getFramePosition = (owner: Element): FramePosition => ({
  transform: getFrameTransform(owner),
  coveredBy: describeBlockingModal(owner),
});
