// Bounds every position that a transform animation can give a box. The compositor runs these animations without the
// main thread, so a script cannot sample them.
import { type Box, expandBox, unionBoxes } from '../geometry';

/** In the order in which they apply to a point (CSS Transforms 2, "Current Transformation Matrix"). */
const TRANSFORM_PROPERTIES = ['transform', 'scale', 'rotate', 'translate'] as const;
type TransformProperty = (typeof TRANSFORM_PROPERTIES)[number];

/** Interpolating these does not move a point along a straight line. */
const NONLINEAR_PATTERN = /rotate|skew|matrix|scale.*translate/;
const FUNCTION_PATTERN = /\w+\((?:[^()]|\([^()]*\))*\)/g;

export const isCompositorEffect = (effect: KeyframeEffect): boolean =>
  effect
    .getKeyframes()
    .some(
      (keyframe) => TRANSFORM_PROPERTIES.some((name) => name in keyframe) || /drop-shadow/.test(`${keyframe.filter}`),
    );

/** Throws for a value that is not a 2D transform in absolute units or percentages. */
export function parseTransformFunctions(
  property: TransformProperty,
  value: string,
  element?: HTMLElement,
): DOMMatrix[] {
  if (value === 'none' || value === '') return [];
  const list = property === 'transform' ? value : `${property}(${value.replace(/ (?![^(]*\))/g, ',')})`;
  return (list.match(FUNCTION_PATTERN) ?? ['invalid']).map((text) => {
    const resolvePercentages = (length = NaN): DOMMatrix =>
      new DOMMatrix(text.replace(/(-?[\d.]+)%/g, (_, percentage) => `${(Number(percentage) * length) / 100}px`));
    const matrix = resolvePercentages(element?.offsetWidth);
    if (text.includes('%')) matrix.f = resolvePercentages(element?.offsetHeight).f;
    if (matrix.m13 || matrix.m14 || matrix.m23 || matrix.m24 || matrix.m43) throw new RangeError(`${text} is not 2D`);
    return matrix;
  });
}

const multiplyMatrices = (matrices: DOMMatrix[]): DOMMatrix =>
  matrices.reduce((product, matrix) => product.multiply(matrix), new DOMMatrix());

/** Returns the product of the element's transform properties. Throws like `parseTransformFunctions`. */
export const getTransformMatrix = (style: CSSStyleDeclaration, element?: HTMLElement): DOMMatrix =>
  multiplyMatrices(
    TRANSFORM_PROPERTIES.toReversed().flatMap((name) => parseTransformFunctions(name, style[name], element)),
  );

/** Returns the largest factor by which `matrix` stretches a vector: its largest singular value. */
export const getMaxScale = ({ a, b, c, d }: DOMMatrix): number =>
  (Math.hypot(a + d, b - c) + Math.hypot(a - d, b + c)) / 2;

function transformBox({ left, top, right, bottom }: Box, matrix: DOMMatrix): Box {
  return [left, right]
    .flatMap((x) => [top, bottom].map((y) => matrix.transformPoint({ x, y })))
    .map(({ x, y }) => ({ left: x, top: y, right: x, bottom: y }))
    .reduce(unionBoxes);
}

/** Returns how far outside the range 0 to 1 the output of `easing` can be. */
function getOvershoot(easing = ''): number {
  const outputs = /^(cubic-bezier|linear)\(/.test(easing) ? (easing.match(/-?[\d.]+(?![\d.]*%)/g) ?? []) : [];
  return Math.max(0, ...outputs.map((output) => Math.max(-Number(output), Number(output) - 1)));
}

/** Returns the values that `effect` gives `property`. Throws if they depend on its underlying value, which is hidden. */
function getKeyframeValues(effect: KeyframeEffect, property: TransformProperty): string[] {
  const keyframes = effect.getKeyframes().filter((keyframe) => property in keyframe);
  const hasEndpoints = [0, 1].every((offset) => keyframes.some(({ computedOffset }) => computedOffset === offset));
  const isAdditive = [effect, ...keyframes].some(({ composite }) => composite === 'add' || composite === 'accumulate');
  if (keyframes.length > 0 && (!hasEndpoints || isAdditive))
    throw new RangeError(`the keyframes depend on the underlying value of ${property}`);
  return keyframes.map((keyframe) => String(keyframe[property]));
}

/** `box` is relative to the transform origin. */
function applyProperty(box: Box, target: HTMLElement, effects: KeyframeEffect[], property: TransformProperty): Box {
  const keyframeValues = effects.flatMap((effect) => getKeyframeValues(effect, property));
  const functionLists = [getComputedStyle(target)[property], ...keyframeValues].map((value) =>
    parseTransformFunctions(property, value, target),
  );
  if (!keyframeValues.some((value) => property === 'rotate' || NONLINEAR_PATTERN.test(value)))
    return functionLists.map((functions) => transformBox(box, multiplyMatrices(functions))).reduce(unionBoxes);
  const getMaximum = (getValue: (functions: DOMMatrix[]) => number): number => Math.max(...functionLists.map(getValue));
  const distance = Math.hypot(Math.max(-box.left, box.right), Math.max(-box.top, box.bottom));
  const offset = getMaximum((functions) => functions.reduce((sum, { e, f }) => sum + Math.hypot(e, f), 0));
  const scale = getMaximum((functions) =>
    functions.reduce((product, matrix) => product * Math.max(1, getMaxScale(matrix)), 1),
  );
  return expandBox({ left: 0, top: 0, right: 0, bottom: 0 }, (distance + offset) * scale);
}

/**
 * Returns the area that `box`, which `target` paints, can reach under `effects`, or undefined if that is not known.
 * The ancestors of `target` must not scale or rotate it.
 */
export function getAnimationReach(box: Box, target: Element, effects: KeyframeEffect[]): Box | undefined {
  const keyframes = effects.flatMap((effect) => effect.getKeyframes());
  if (!(target instanceof HTMLElement) || keyframes.some(({ filter }) => /drop-shadow/.test(`${filter}`))) return;
  try {
    const style = getComputedStyle(target);
    const matrix = getTransformMatrix(style, target);
    const [originX = 0, originY = 0] = style.transformOrigin.split(' ').map(parseFloat);
    // An affine transform maps the element's centre to the centre of its bounding box.
    const centre = matrix.transformPoint({ x: target.offsetWidth / 2 - originX, y: target.offsetHeight / 2 - originY });
    const { x, y, width, height } = target.getBoundingClientRect();
    const toViewport = new DOMMatrix().translate(x + width / 2 - centre.x, y + height / 2 - centre.y);
    const localBox = TRANSFORM_PROPERTIES.reduce(
      (current, property) => applyProperty(current, target, effects, property),
      transformBox(box, toViewport.multiply(matrix).inverse()),
    );
    const reach = transformBox(localBox, toViewport);
    const easings = [...effects.map((effect) => effect.getTiming()), ...keyframes].map(({ easing }) => easing);
    const size = Math.max(reach.right - reach.left, reach.bottom - reach.top);
    // The inverse of a singular matrix, as of `scale(0)`, is NaN.
    return Number.isFinite(size) ? expandBox(reach, size * Math.max(...easings.map(getOvershoot))) : undefined;
  } catch {
    return undefined;
  }
}
