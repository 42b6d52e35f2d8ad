import { type Control, STATUS_LABELS, type Status } from './bindings';

export type Tone = 'success' | 'warning' | 'error' | 'accent' | 'muted';

const STATUS_TONES: Record<Status, Tone> = {
  complete: 'success',
  dry_run: 'success',
  error: 'error',
  needs_confirmation: 'warning',
  needs_login: 'warning',
  needs_input: 'warning',
  blocked: 'error',
  budget_exceeded: 'error',
  unverified: 'warning',
  aborted: 'muted',
};

export interface StatusBadge {
  label: string;
  tone: Tone;
}

/** `status` is `null` if the run is live or was killed. */
export function getStatusBadge(status: Status | null, live = false): StatusBadge {
  if (status) return { label: STATUS_LABELS[status], tone: STATUS_TONES[status] };
  return live ? { label: 'Running', tone: 'accent' } : { label: 'Unfinished', tone: 'muted' };
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : formatMinutesSeconds(ms);
}

export function formatMinutesSeconds(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

export function formatBytes(byteCount: number): string {
  if (byteCount < 1e6) return `${Math.ceil(byteCount / 1e3)} kB`;
  return byteCount < 1e9 ? `${(byteCount / 1e6).toFixed(1)} MB` : `${(byteCount / 1e9).toFixed(2)} GB`;
}

const DATE_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
export const formatDate = (time: string) => (time ? DATE_FORMAT.format(new Date(time)) : '');

export const pluralize = (value: number, noun: string) => `${value} ${noun}${value === 1 ? '' : 's'}`;

/** Formats `stopped_by_guard` as `Stopped by guard`. */
export const formatEnumName = (name: string) =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll('_', ' ');

export const getFileName = (path: string) => path.split(/[\\/]/).at(-1) ?? path;

export const formatControl = (control: Control) => `[${control.id}] ${control.role} "${control.name}"`;

export function getHostname(url: string | null | undefined): string {
  try {
    return new URL(url ?? '').hostname;
  } catch {
    return '';
  }
}

/** Adds `http://` to a loopback host and `https://` to any other, unless `url` has a scheme. */
export function addDefaultScheme(url: string): string {
  if (/^[a-z][\w+.-]*:(?!\d)/i.test(url)) return url;
  return `${/^(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/i.test(url) ? 'http' : 'https'}://${url}`;
}
