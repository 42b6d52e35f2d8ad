// Extends a layout box to all that is painted from it: shadows, reflections and the reach of compositor animations.
import { getParentElement, getRoots } from '../dom';
import { type Box, copyBox, expandBox, unionBoxes } from '../geometry';
import { getAnimationReach, getMaxScale, getTransformMatrix, isCompositorEffect } from './animation-reach';
import {
  NO_SPREAD,
  type Spread,
  addSpread,
  getFilterSpread,
  getReflectionSpread,
  getTextShadowSpread,
} from './shadows';
import { memoizeUntilRestyle } from './style-cache';
import { findUnrenderedEffects } from './unrendered-animations';

/** For content that can be anywhere in its document. */
export const UNBOUNDED_BOX: Box = { left: -1e7, top: -1e7, right: 1e7, bottom: 1e7 };
/** For content in a browser popup, which can also be outside its iframe. */
export const POPUP_BOX: Box = { left: -1e9, top: -1e9, right: 1e9, bottom: 1e9 };

export const containsBox = (outer: Box, inner: Box): boolean =>
  outer.left <= inner.left && outer.top <= inner.top && outer.right >= inner.right && outer.bottom >= inner.bottom;

/** An element whose style moves or copies what its descendants paint. */
interface Effect {
  element: Element;
  filter: string;
  reflection: string;
  animations: KeyframeEffect[];
  hasScaledAncestor: boolean;
}

/** The combined styles of an element and its ancestors. */
export interface PaintContext {
  isTransparent: boolean;
  isAnimated: boolean;
  /** There is no rotation, skew, flip or 3D transform. */
  isAxisAligned: boolean;
  /** The element is at most translated. */
  isUnscaled: boolean;
  maxScale: number;
  /** Innermost first. */
  effects: Effect[];
}

const ROOT_CONTEXT: PaintContext = {
  isTransparent: false,
  isAnimated: false,
  isAxisAligned: true,
  isUnscaled: true,
  maxScale: 1,
  effects: [],
};
/** Stands for a 3D transform, of which only a generous scale is used. */
const UNKNOWN_MATRIX = new DOMMatrix([0, 4, -4, 0, 0, 0]);

const RESTYLING_PROPERTY_PATTERN = /^(content|display|visibility|textShadow|filter|--)/;
/** A keyframe's own keys, and the properties that move nothing or that `getAnimationReach` covers. */
const NON_LAYOUT_KEY_PATTERN =
  /^(offset|computedOffset|easing|composite|transform|translate|rotate|scale|opacity|boxShadow|fill)$|^(background|stroke|outline)|color$/i;

let runningEffects = new Map<Element | null, KeyframeEffect[]>();

/**
 * Reads the animations that are running or delayed. Returns `style` if the set of them has changed or one can change
 * a `PaintContext`, and `layout` if one can move content outside its compositor reach.
 */
export function updateAnimations(): 'style' | 'layout' | undefined {
  const previousEffects = [...runningEffects.values()].flat();
  const effects = getRoots()
    .flatMap((root) => root.getAnimations())
    .flatMap(({ playState, effect }) => (playState === 'running' && effect instanceof KeyframeEffect ? effect : []));
  effects.push(...findUnrenderedEffects(effects));
  runningEffects = Map.groupBy(effects, ({ target }) => target);
  if (new Set([...previousEffects, ...effects]).size !== Math.min(previousEffects.length, effects.length))
    return 'style';
  const properties = effects.flatMap((effect) => effect.getKeyframes().flatMap((keyframe) => Object.keys(keyframe)));
  if (properties.some((name) => RESTYLING_PROPERTY_PATTERN.test(name))) return 'style';
  return properties.every((name) => NON_LAYOUT_KEY_PATTERN.test(name)) ? undefined : 'layout';
}

export const getRunningEffects = (element: Element, pseudoElement: string | null): KeyframeEffect[] =>
  runningEffects.get(element)?.filter((effect) => effect.pseudoElement === pseudoElement) ?? [];

/** A view transition paints snapshots of the page's previous and current states, anywhere in the viewport. */
export const isViewTransitionActive = (): boolean =>
  document.documentElement?.matches(':active-view-transition') ||
  runningEffects.values().some((effects) => effects.some((effect) => effect.pseudoElement?.startsWith('::view-')));

/** Returns undefined if the element is at most translated. */
function getScalingMatrix(style: CSSStyleDeclaration, element: Element): DOMMatrix | undefined {
  if (style.transform === 'none' && style.scale === 'none' && style.rotate === 'none') return undefined;
  try {
    const matrix = getTransformMatrix(style, element instanceof HTMLElement ? element : undefined);
    return matrix.a === 1 && matrix.d === 1 && !matrix.b && !matrix.c ? undefined : matrix;
  } catch {
    return UNKNOWN_MATRIX;
  }
}

export const getPaintContext: (element: Element) => PaintContext = memoizeUntilRestyle((element) => {
  const parentElement = getParentElement(element);
  let parent = parentElement ? getPaintContext(parentElement) : ROOT_CONTEXT;
  // The top layer is painted without the effects of its ancestors.
  if (parent !== ROOT_CONTEXT && element.matches(':modal,:popover-open')) parent = ROOT_CONTEXT;
  const style = getComputedStyle(element);
  const { filter } = style;
  const matrix = getScalingMatrix(style, element);
  const isTransparent = style.opacity === '0' && style.display !== 'contents';
  const reflection = style.getPropertyValue('-webkit-box-reflect');
  const isCopied = reflection !== 'none' || /url\(|drop-shadow|blur/.test(filter);
  const isAnimated = runningEffects.has(element);
  if (!matrix && !isTransparent && !isCopied && !isAnimated) return parent;
  const maxScale = parent.maxScale * (matrix ? Math.max(1, getMaxScale(matrix)) : 1);
  const animations = getRunningEffects(element, null).filter(isCompositorEffect);
  const effect = { element, filter, reflection, animations, hasScaledAncestor: !parent.isUnscaled };
  return {
    isTransparent: parent.isTransparent || (isTransparent && !isAnimated),
    isAnimated: parent.isAnimated || isAnimated,
    isAxisAligned: parent.isAxisAligned && (!matrix || (matrix.a > 0 && matrix.d > 0 && !matrix.b && !matrix.c)),
    isUnscaled: parent.isUnscaled && !matrix,
    maxScale,
    effects: isCopied || animations.length > 0 ? [effect, ...parent.effects] : parent.effects,
  };
});

/** Converts `spread` from the coordinates of `element` to the viewport's. */
function transformSpread(spread: Spread, element: Element): Spread {
  if (spread === NO_SPREAD) return spread;
  const { isAxisAligned, maxScale } = getPaintContext(element);
  const { left, top, right, bottom } = spread;
  const scale = maxScale * element.currentCSSZoom;
  return isAxisAligned
    ? { left: left * scale, top: top * scale, right: right * scale, bottom: bottom * scale }
    : expandBox(NO_SPREAD, Math.hypot(right - left, bottom - top) * scale);
}

function applyEffect(box: Box, { element, filter, reflection, animations, hasScaledAncestor }: Effect): Box {
  let bounds = box;
  if (reflection !== 'none' || filter.includes('url(')) {
    const elementBox = copyBox(element.getBoundingClientRect());
    const spread = reflection === 'none' ? NO_SPREAD : getReflectionSpread(reflection, elementBox, box);
    bounds = addSpread(box, transformSpread(spread, element));
    // An SVG filter can move content anywhere in its region, which is assumed to be at most this large.
    const size = Math.max(elementBox.right - elementBox.left, elementBox.bottom - elementBox.top);
    if (filter.includes('url(') || !getPaintContext(element).isAxisAligned)
      bounds = unionBoxes(bounds, expandBox(elementBox, size));
  }
  bounds = addSpread(bounds, transformSpread(getFilterSpread(filter), element));
  if (animations.length === 0 || containsBox(bounds, UNBOUNDED_BOX)) return bounds;
  if (hasScaledAncestor || element.currentCSSZoom !== 1) return UNBOUNDED_BOX;
  return getAnimationReach(bounds, element, animations) ?? UNBOUNDED_BOX;
}

/** Returns how far the shadows of text in `style` extend beyond it, or undefined if that text is hidden. */
export const getTextSpread = (style: CSSStyleDeclaration): Spread | undefined =>
  style.visibility === 'visible' ? getTextShadowSpread(style.textShadow) : undefined;

export const getElementTextSpread = memoizeUntilRestyle((element) => getTextSpread(getComputedStyle(element)));

/** Returns the area that is painted from `boxes`, which hold content of `element`. */
export function getPaintBounds(element: Element, boxes: Iterable<Box>, textSpread: Spread | undefined): Box[] {
  const { isTransparent, effects } = getPaintContext(element);
  if (isTransparent || !textSpread) return [];
  const spread = transformSpread(textSpread, element);
  // A box with no area can still be scaled up by an animation.
  return Array.from(boxes, copyBox)
    .filter((box) => (box.right > box.left && box.bottom > box.top) || effects.length > 0)
    .map((box) => effects.reduce(applyEffect, spread === NO_SPREAD ? box : addSpread(box, spread)));
}

export const getElementBounds = (element: Element): Box[] =>
  getPaintBounds(element, element.getClientRects(), getElementTextSpread(element));
