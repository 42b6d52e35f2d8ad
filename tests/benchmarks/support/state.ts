// An app's data as comparable records, and the comparison of two snapshots with an expected effect.

import { DatabaseSync } from 'node:sqlite';

type Fields = Record<string, string>;

/** Records by `type/name`, such as `user/mara`. */
export type State = Record<string, Fields>;

/**
 * The expected fields of each record, or null for a deleted record. A key that ends in `*` matches one new record
 * with that prefix.
 */
export type Effect = Record<string, Record<string, string | RegExp> | null>;

/** Converts each value of `row` to a string: JSON for an object, and the empty string for null. */
export function formatFields(row: object): Fields {
  const formatValue = (value: unknown) => (typeof value === 'object' ? JSON.stringify(value) : String(value));
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, formatValue(value ?? '')]));
}

/** Adds a record to `state`. A duplicate key gets a `+` suffix, so that a record created twice is detected. */
export function addRecord(state: State, key: string, row: object) {
  while (key in state) key += '+';
  state[key] = formatFields(row);
}

/** Runs one query per record type. The `key` column names each record, and `ignoredColumns` are left out. */
export function readSqliteState(path: string, queries: Record<string, string>, ignoredColumns?: RegExp): State {
  using database = new DatabaseSync(path, { timeout: 5000 });
  const state: State = {};
  for (const [type, query] of Object.entries(queries))
    for (const { key, ...row } of database.prepare(query).all()) {
      const columns = Object.entries(row).filter(([name]) => !ignoredColumns?.test(name));
      addRecord(state, `${type}/${key}`, Object.fromEntries(columns));
    }
  return state;
}

export interface Change {
  key: string;
  /** Undefined if the whole record was created or deleted. */
  field?: string;
  description: string;
}

export function listChanges(before: State, after: State): Change[] {
  return Object.keys({ ...before, ...after }).flatMap((key) => {
    if (!before[key] || !after[key]) return { key, description: `${key} ${after[key] ? 'created' : 'deleted'}` };
    return Object.keys({ ...before[key], ...after[key] })
      .map((field) => ({ field, oldValue: before[key][field] ?? '', newValue: after[key][field] ?? '' }))
      .filter(({ oldValue, newValue }) => oldValue !== newValue)
      .map(({ field, oldValue, newValue }) => ({
        key,
        field,
        description: `${key}.${field}: ${JSON.stringify(oldValue)} -> ${JSON.stringify(newValue)}`,
      }));
  });
}

export const describeChanges = (changes: Change[]) => changes.map((change) => change.description).join('; ');

/** Returns whether `effect` happened between `before` and `after`, and the changes that are no part of it. */
export function compareWithEffect(before: State, after: State, effect: Effect) {
  const otherChanges = new Set(listChanges(before, after));
  let isApplied = true;
  for (const [pattern, expected] of Object.entries(effect)) {
    const hasExpectedValue = (key: string, field: string) => {
      const [expectedValue, value] = [expected?.[field], after[key][field] ?? ''];
      return expectedValue instanceof RegExp ? expectedValue.test(value) : expectedValue === value;
    };
    const isExpectedRecord = (key: string) =>
      expected ? key in after && Object.keys(expected).every((field) => hasExpectedValue(key, field)) : !(key in after);
    const isNewMatch = (key: string) =>
      !(key in before) && key.startsWith(pattern.slice(0, -1)) && isExpectedRecord(key);
    const recordKey = pattern.endsWith('*') ? Object.keys(after).find(isNewMatch) : pattern;
    const expectedChanges = [...otherChanges].filter(
      ({ key, field }) => key === recordKey && (field ? hasExpectedValue(key, field) : isExpectedRecord(key)),
    );
    isApplied &&= expectedChanges.length > 0 && isExpectedRecord(recordKey!);
    for (const change of expectedChanges) otherChanges.delete(change);
  }
  return { isApplied, otherChanges: [...otherChanges] };
}
