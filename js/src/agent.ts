// Entry point of the injected script. It runs in an isolated world, and Rust invokes it through `pilothouse.call`.
import { findClickPoint, guardSecondClick, mapClickPointFromFrame } from './act/actionability';
import { observeDownloads, stopObservingDownloads } from './act/downloads';
import { didDragHaveEffect, scrollToCenter, watchDrag } from './act/drag';
import {
  focusRangeWidget,
  getToggleState,
  hasPickedValue,
  hasRangeValue,
  isFocusEditable,
  isOptionSelected,
  prepareKeyPress,
  selectOption,
  setValue,
} from './act/fields';
import { disarmGuard, installGuard, removeGuard } from './act/guard';
import { findOption, getListKind, wasOptionAccepted } from './act/options';
import { waitForTasks } from './act/pacing';
import { resolveFrame, setActionNumber, takeRequestCause } from './act/requests';
import { scroll } from './act/scroll';
import { settleAction, settleLoad, waitForAnimationFrames } from './act/settle';
import { finishTyping, hasTypedValue, pasteText, prepareTyping, waitForField } from './act/typing';
import {
  attachFiles,
  beginUpload,
  dispatchFileDrag,
  endUpload,
  readUploadState,
  resolveFilePicker,
} from './act/upload';
import { type Calls, type Control, type DirectCalls, type Point } from './bindings';
import { isMaskSelectorValid, markSpans, scanMasks, stopMaskTracking, waitForPresentation } from './capture/masks';
import { getElementAtPoint, getFocusedElement, registerShadowRoot } from './dom';
import { clearElementCaches } from './element-cache';
import { beginAction, disconnectMutationObserver, observeMutations } from './mutations';
import { getActionContext } from './read/action-context';
import { evaluateAssertion } from './read/assertions';

import { describeControl } from './read/control';
import { advanceNextControlId, getNextControlId } from './read/control-ids';
import { explainAtPoint, explainByName } from './read/explain';
import { acceptFieldChanges } from './read/field-changes';
import { getFrameId, getFrameOwner, getFramePosition, isFrame, registerFrame } from './read/frames';
import { collectLabelledTexts, getUnreceivedTexts, stopObservingText } from './read/labelled-text';
import { findElement, findUnchangedElement, locateControls, searchControls } from './read/locate';
import { findOpaqueHosts, takeOpaqueHost } from './read/opaque-hosts';
import { getPageContent } from './read/page-content';
import { getVisibleProxy } from './read/proxy-element';
import { findEnclosingControl } from './read/roles';
import { takeSnapshot } from './read/snapshot';
import { getLocale } from './read/text';
import { isElementVisible } from './read/visibility';
import { Signal, dispatchSignal } from './signals';

const getTargetElement = (point: Point | null): Element | null =>
  point ? getElementAtPoint(point.x, point.y) : getFocusedElement();

const describeIfPresent = (element: Element | undefined): Control | undefined => element && describeControl(element);

const calls: Calls = {
  takeSnapshot,
  locateControls: (target, purpose) => {
    const matches = locateControls(target, purpose);
    return { matches, opaqueHostCount: matches.length === 0 ? findOpaqueHosts() : 0 };
  },
  searchControls,
  getPageContent,
  getLocale,
  explainAtPoint,
  explainByName,
  evaluateAssertions: (assertions) => assertions.map(evaluateAssertion),
  readControl: (handle) => describeIfPresent(findElement(handle)),
  readUnchangedControl: (handle) => describeIfPresent(findUnchangedElement(handle)),
  readUserTarget: (point) => {
    disarmGuard();
    return describeIfPresent(findEnclosingControl(getTargetElement(point)));
  },
  getControlContext: (handle) => {
    const element = findUnchangedElement(handle);
    return element && getActionContext(element);
  },
  getKeyPressContext: (key) => getActionContext(getFocusedElement(), key),
  findChildFrame: (point) => {
    const element = getTargetElement(point);
    return element && isFrame(element) ? getFrameId(element) : undefined;
  },
  getFramePosition: (frameId) => {
    const owner = getFrameOwner(frameId);
    return owner?.isConnected && isElementVisible(owner) ? getFramePosition(owner) : undefined;
  },
  scrollIntoView: (handle) => {
    const element = findElement(handle);
    if (element) getVisibleProxy(element)?.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  },
  scroll,
  findClickPoint,
  mapClickPointFromFrame,
  guardSecondClick,
  beginAction,
  disarmGuard,
  prepareKeyPress,
  prepareTyping,
  waitForField,
  pasteText,
  finishTyping,
  hasTypedValue,
  isFocusEditable,
  setValue,
  hasPickedValue,
  selectOption,
  isOptionSelected,
  getListKind,
  findOption,
  wasOptionAccepted,
  getToggleState,
  focusRangeWidget,
  hasRangeValue,
  watchDrag,
  didDragHaveEffect,
  scrollToCenter,
  beginUpload,
  readUploadState,
  resolveFilePicker,
  dispatchFileDrag,
  endUpload,
  waitForTasks,
  waitForAnimationFrames,
  settleLoad,
  settleAction,
  takeRequestCause,
  resolveFrame,
  acceptFieldChanges,
  scanMasks,
  markSpans,
  waitForPresentation,
  isMaskSelectorValid,
  stopMaskTracking,
  detach: () => {
    for (const cleanUp of [
      removeGuard,
      disconnectMutationObserver,
      stopMaskTracking,
      stopObservingDownloads,
      stopObservingText,
    ])
      cleanUp();
    dispatchSignal(Signal.detach);
  },
};

async function invoke(name: keyof Calls, args: unknown[]): Promise<unknown> {
  try {
    return (await Reflect.apply(calls[name], undefined, args)) as unknown;
  } catch (error) {
    const isStackOverflow = error instanceof RangeError && error.message.includes('call stack');
    throw isStackOverflow ? new Error('its elements are nested too deeply', { cause: error }) : error;
  }
}

async function call(
  name: keyof Calls,
  args: unknown[],
  firstControlId: number,
  actionNumber: number,
  receivedTextCount: number,
): Promise<string> {
  advanceNextControlId(firstControlId);
  setActionNumber(actionNumber);
  clearElementCaches();
  if (name !== 'settleLoad' && name !== 'detach' && document.readyState !== 'loading') observeMutations();
  const value: unknown = await invoke(name, args);
  // Only a result that is an object can contain the page's text.
  if (typeof value === 'object' && value !== null) collectLabelledTexts();
  clearElementCaches();
  return JSON.stringify([value ?? null, getNextControlId(), ...getUnreceivedTexts(receivedTextCount)]);
}

const directCalls: DirectCalls = { registerFrame, registerShadowRoot, attachFiles, takeOpaqueHost, observeDownloads };

Object.assign(globalThis, { pilothouse: { call, ...directCalls } });
installGuard();
