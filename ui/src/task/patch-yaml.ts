// Applies the form's edits to a task's YAML source, preserving its comments, key order and quoting.

import { type Node, type YAMLMap, type YAMLSeq, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml';

/** The failsafe schema parses every scalar as a string, as the engine does. */
const parseYaml = (text: string) => parseDocument(text, { schema: 'failsafe' });
const serialize = (node: unknown) => JSON.stringify(node);

/** `before` is the task parsed from `source` and `after` is the edited task, both serialized by the engine. */
export function patchYaml(source: string, before: string, after: string): string {
  if (!source) return after;
  if (before === after) return source;
  const document = parseYaml(source);
  // Expand aliases, so that an edit to one step does not change the steps that refer to it.
  visit(document, {
    Alias: (_, alias) => Object.assign(alias.resolve(document)?.clone() as Node, { anchor: undefined }),
  });
  Object.assign(document, {
    contents: patchNode(document.contents, parseYaml(before).contents, parseYaml(after).contents),
  });
  const text = document.toString({
    lineWidth: 0,
    flowCollectionPadding: source.includes('{ '),
    indentSeq: !/^- /m.test(source),
  });
  return source.includes('\r\n') ? text.replaceAll(/\r?\n/g, '\r\n') : text;
}

function patchNode(sourceNode: unknown, before: unknown, after: unknown): unknown {
  if (serialize(before) === serialize(after)) return sourceNode;
  if (isMap(sourceNode) && isMap(before) && isMap(after)) return patchMap(sourceNode, before, after);
  if (isSeq(sourceNode) && isSeq(before) && isSeq(after)) return patchSequence(sourceNode, before, after);
  if (isNode(sourceNode) && isNode(after))
    Object.assign(after, { comment: sourceNode.comment, commentBefore: sourceNode.commentBefore });
  return after;
}

function patchMap(sourceNode: YAMLMap, before: YAMLMap, after: YAMLMap) {
  // When `goal` becomes `steps`, rename the key to keep its position and comments.
  const goal = sourceNode.items.find(({ key }) => String(key) === 'goal')?.key;
  if (isScalar(goal) && after.has('steps') && !sourceNode.has('steps')) goal.value = 'steps';
  // The file's header comment is attached to the first key, so move it to the map if that key is deleted.
  const [first] = sourceNode.items;
  if (isNode(first?.key) && first.key.commentBefore && !after.has(first.key))
    sourceNode.commentBefore = first.key.commentBefore;
  for (const { key } of before.items) if (!after.has(key)) sourceNode.delete(key);
  for (const { key, value } of after.items) {
    const previous = before.get(key, true);
    if (serialize(previous) !== serialize(value))
      sourceNode.set(key, patchNode(sourceNode.get(key, true), previous, value));
  }
  return sourceNode;
}

/** A moved item keeps its comments. An edited item is matched to the most similar unmatched item. */
function patchSequence(sourceNode: YAMLSeq, before: YAMLSeq, after: YAMLSeq) {
  const unmatched: (string | undefined)[] = before.items.map(serialize);
  const markMatched = (index: number | undefined = -1) => {
    if (index < 0) return undefined;
    unmatched[index] = undefined;
    return index;
  };
  const findMostSimilar = (item: unknown) =>
    unmatched
      .flatMap((serialized, index) => (serialized === undefined ? [] : index))
      .sort((a, b) => countEqualEntries(before.items[b], item) - countEqualEntries(before.items[a], item))[0];
  const unchanged = after.items.map((item) => markMatched(unmatched.indexOf(serialize(item))));
  const flow = sourceNode.items.some((item) => isMap(item) && item.flow);
  sourceNode.items = after.items.map((item, position) => {
    const index = unchanged[position] ?? markMatched(findMostSimilar(item));
    if (index !== undefined) return patchNode(sourceNode.items[index], before.items[index], item);
    return isMap(item) ? Object.assign(item, { flow }) : item;
  });
  return sourceNode;
}

const countEqualEntries = (a: unknown, b: unknown) =>
  isMap(a) && isMap(b)
    ? a.items.filter(({ key, value }) => serialize(b.get(key, true)) === serialize(value)).length
    : 0;
