// Detects a main region that says that its content is still loading.
import { isSubtreeSmall } from '../dom';
import { clearElementCaches } from '../element-cache';
import { CONTROL_SELECTOR } from './roles';
import { getTextLines } from './text';
import { isElementVisible } from './visibility';

const MAX_PLACEHOLDER_SIZE = 300;
const MAX_PLACEHOLDER_TEXT_LENGTH = 200;
/** "Loading dock 4" is content, so further words need an ellipsis. */
const LOADING_LINE_PATTERN = /^(loading|fetching|please wait|one moment)(\.?|\b.{0,40}(\.{3}|…))$/i;
const INDICATOR_SELECTOR =
  '[role=progressbar]:not([aria-valuenow]),progress:not([value]),[class*=spinner i],[class*=skeleton i],[class*=loader i]';

export function isMainRegionLoading(): boolean {
  const main = document.querySelector('main,[role=main]');
  if (!main?.checkVisibility()) return false;
  if (main.ariaBusy === 'true') return true;
  if (!isSubtreeSmall(main, MAX_PLACEHOLDER_SIZE)) return false;
  const indicators = [...main.querySelectorAll(`${INDICATOR_SELECTOR},[aria-busy=true]`)];
  if (indicators.length === 0 && !/loading|fetching|please wait|one moment/i.test(main.textContent)) return false;
  clearElementCaches();
  const lines = getTextLines(main, { maxLength: MAX_PLACEHOLDER_TEXT_LENGTH });
  if (lines.join('').length > MAX_PLACEHOLDER_TEXT_LENGTH) return false;
  if (lines.some((line) => LOADING_LINE_PATTERN.test(line))) return true;
  const hasControls = [...main.querySelectorAll(CONTROL_SELECTOR)].some(isElementVisible);
  return indicators.some(
    (indicator) =>
      indicator.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
      (!hasControls || (indicator.ariaBusy === 'true' && !indicator.matches(CONTROL_SELECTOR))),
  );
}
