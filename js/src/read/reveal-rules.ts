// Finds the style rules that show an element while an ancestor is hovered or has the focus.
import { memoizeByElement } from '../element-cache';

export type RevealTrigger = 'hover' | 'focus';

interface RevealRule {
  trigger: RevealTrigger;
  /** Matches the elements that the rule changes when the trigger starts. */
  selector: string;
  style: CSSStyleDeclaration;
}

const TRIGGER_PATTERNS: [RevealTrigger, RegExp][] = [
  ['hover', /(?<!\\):hover/g],
  ['focus', /(?<!\\):focus-within/g],
];

const sheetCache = new WeakMap<CSSStyleSheet, { ruleCount: number; rules: RevealRule[] }>();

/** Converts `tr:hover .actions`, which shows, and `tr:not(:hover) .actions`, which hides, to a selector of `.actions`. */
function convertRule(selector: string, style: CSSStyleDeclaration): RevealRule[] {
  return TRIGGER_PATTERNS.flatMap(([trigger, pattern]) => {
    if (selector.search(pattern) < 0) return [];
    const isNegated = new RegExp(`:not\\([^()]*${pattern.source}`).test(selector);
    // An element that is not drawn cannot itself be hovered, so a combinator must follow.
    const onAncestor = new RegExp(`${pattern.source}${trigger === 'hover' ? '(?=[^,]*[ >])' : ''}`, 'g');
    const triggered = selector.replace(onAncestor, ':where(*)');
    const [before, after] = isNegated ? [triggered, selector] : [selector, triggered];
    return [{ trigger, selector: `:is(${after}):not(:is(${before}))`, style }];
  });
}

function collectRules(rules: CSSRuleList, parentSelector?: string): RevealRule[] {
  return Array.from(rules).flatMap((rule): RevealRule[] => {
    if (rule instanceof CSSStyleRule) {
      const selector = parentSelector ? rule.selectorText.replaceAll('&', `:is(${parentSelector})`) : rule.selectorText;
      const ownRules = /:(hover|focus-within)/.test(selector) ? convertRule(selector, rule.style) : [];
      return rule.cssRules.length > 0 ? [...ownRules, ...collectRules(rule.cssRules, selector)] : ownRules;
    }
    if (rule instanceof CSSImportRule) return (rule.styleSheet && getSheetRules(rule.styleSheet)) ?? [];
    if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) return [];
    if (rule instanceof CSSGroupingRule) return collectRules(rule.cssRules, parentSelector);
    // Declarations inside a nested at-rule belong to the enclosing style rule.
    const { style } = rule as Partial<CSSStyleRule>;
    return parentSelector && style ? convertRule(parentSelector, style) : [];
  });
}

/** Returns undefined for a cross-origin sheet, whose rules cannot be read. */
function getSheetRules(sheet: CSSStyleSheet): RevealRule[] | undefined {
  try {
    const ruleCount = sheet.cssRules.length;
    if (sheetCache.get(sheet)?.ruleCount !== ruleCount)
      sheetCache.set(sheet, { ruleCount, rules: collectRules(sheet.cssRules) });
    return sheetCache.get(sheet)?.rules;
  } catch {
    return undefined;
  }
}

const getRulesBySheet = (root: Document | ShadowRoot): (RevealRule[] | undefined)[] =>
  [...root.styleSheets, ...root.adoptedStyleSheets].map(getSheetRules);

const getDocumentRulesBySheet = memoizeByElement(() => getRulesBySheet(document));

export const hasUnreadableSheet = (): boolean => getDocumentRulesBySheet(document.documentElement).includes(undefined);

/** Returns the trigger of a rule that changes one of `properties` of `element`. Hover takes precedence. */
export function findRevealTrigger(element: Element, properties: string[]): RevealTrigger | undefined {
  const root = element.getRootNode();
  const sheets = root instanceof ShadowRoot ? getRulesBySheet(root) : getDocumentRulesBySheet(document.documentElement);
  const matches = sheets
    .flatMap((rules) => rules ?? [])
    .filter((rule) => properties.some((name) => rule.style.getPropertyValue(name)) && element.matches(rule.selector));
  return (matches.find((rule) => rule.trigger === 'hover') ?? matches[0])?.trigger;
}
