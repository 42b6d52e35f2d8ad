// Receives the hook's reports of which action caused each write, and relays WebSocket frames in a read-only run.
import { type ReportedCause } from '../bindings';
import {
  type CauseReport,
  dispatchSignal,
  type FrameReport,
  type RequestReport,
  Signal,
  signalTarget,
} from '../signals';

/** The binding that Rust adds to this world in a read-only run. */
declare const reportFrame: ((payload: string) => void) | undefined;

const MAX_REPORT_COUNT = 200;
const MAX_REPORT_AGE_MS = 5000;
/** Of several requests that cannot be told apart, the one that an action most certainly caused is assumed. */
const KINDS_BY_CERTAINTY: ReportedCause['kind'][] = ['input', 'inferred', 'unknown', 'load', 'background'];

/** Rust's number of each action, by the hook's `actionId`. Index 0 is the page load. */
const actionNumbers = [0];
let currentActionNumber = 0;
let reports: (RequestReport & { time: number })[] = [];

const toCause = ({ kind, actionId }: CauseReport): ReportedCause => ({ kind, action: actionNumbers[actionId] ?? 0 });

const parseDetail = (event: Event): unknown => JSON.parse(String((event as CustomEvent<unknown>).detail));

signalTarget.addEventListener(Signal.beginAction, () => actionNumbers.push(currentActionNumber));
signalTarget.addEventListener(Signal.requestStarted, (event) => {
  reports = [
    ...reports.slice(-MAX_REPORT_COUNT),
    { ...(parseDetail(event) as RequestReport), time: performance.now() },
  ];
});
signalTarget.addEventListener(
  Signal.isReadOnly,
  (event) => typeof reportFrame === 'function' && event.preventDefault(),
);
signalTarget.addEventListener(Signal.frameHeld, (event) => {
  const frame = parseDetail(event) as FrameReport;
  reportFrame?.(JSON.stringify({ id: frame.id, url: frame.url, text: frame.text, cause: toCause(frame) }));
});

export function setActionNumber(number: number): void {
  currentActionNumber = number;
}

export function takeRequestCause(url: string, bodyLength: number): ReportedCause | undefined {
  const matches = reports.filter(
    (report) =>
      report.url === url &&
      (report.bodyLength ?? bodyLength) === bodyLength &&
      performance.now() - report.time < MAX_REPORT_AGE_MS,
  );
  const [match] = KINDS_BY_CERTAINTY.flatMap((kind) => matches.filter((report) => report.kind === kind));
  reports = reports.filter((report) => report !== match);
  return match && toCause(match);
}

export function resolveFrame(id: number, shouldSend: boolean): void {
  dispatchSignal(Signal.frameResolved, signalTarget, JSON.stringify([id, shouldSend]));
}
