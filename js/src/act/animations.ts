// Selects the CSS animations to wait for: those that end soon and that move, show or hide an element.

const MAX_REMAINING_MS = 2000;
const GEOMETRY_PROPERTIES =
  /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|(max|min)?(width|height)|gridTemplate|flex)/i;
const VISIBILITY_PROPERTIES = /^(opacity|visibility|display|clipPath)/;

function animatesProperties(animation: Animation, properties: RegExp): boolean {
  const { effect } = animation;
  if (animation.playState !== 'running' || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
  const remainingMs = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
  return (
    remainingMs <= MAX_REMAINING_MS &&
    effect.getKeyframes().some((keyframe) => Object.keys(keyframe).some((key) => properties.test(key)))
  );
}

export const animatesGeometry = (animation: Animation): boolean => animatesProperties(animation, GEOMETRY_PROPERTIES);

/** Excludes decorative animations (ripples, check marks, arrows), which affect no text or control. */
export function affectsContent(animation: Animation): boolean {
  const target = animation.effect instanceof KeyframeEffect ? animation.effect.target : null;
  if (!target || !(animatesGeometry(animation) || animatesProperties(animation, VISIBILITY_PROPERTIES))) return false;
  return (
    /\S/.test(target.textContent) ||
    target.querySelector('input,button,a,slot,iframe') !== null ||
    getComputedStyle(target).position === 'fixed'
  );
}
