// Recognizes a request that restarts a long poll, which stays pending until the server has news.
import { now } from './patching';

/** A request that spans the start of an action and lasts this long is a long poll. */
const MIN_POLL_DURATION_MS = 500;
const MAX_RESTART_DELAY_MS = 2000;

export interface RequestRecord {
  key: string;
  startTime: number;
  isRestartedPoll: boolean;
}

/** When the last poll with each key ended, until a request replaces it. */
const endTimes = new Map<string, number>();

/** Cursors and timestamps differ between the requests of one poll, so words with a digit are removed. */
const buildKey = (url: unknown, body: unknown): string =>
  `${String(url)} ${typeof body === 'string' ? body : ''}`.slice(0, 500).replace(/[\w.%-]*\d[\w.%-]*/g, '');

export function recordRequestStart(url: unknown, body: unknown): RequestRecord {
  const [key, startTime] = [buildKey(url, body), now()];
  const isRestartedPoll = startTime - (endTimes.get(key) ?? -Infinity) < MAX_RESTART_DELAY_MS;
  endTimes.delete(key);
  return { key, startTime, isRestartedPoll };
}

export function recordRequestEnd(request: RequestRecord, actionStartTime: number): void {
  const spansAction = request.startTime < actionStartTime;
  const isLong = now() - request.startTime >= MIN_POLL_DURATION_MS;
  if (request.isRestartedPoll ? spansAction || !isLong : spansAction && isLong) endTimes.set(request.key, now());
}
