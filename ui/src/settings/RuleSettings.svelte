<script lang="ts">
  import { Trash2 } from 'lucide';

  import type { Rule, RuleDecision } from '../bindings';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import OptionalInput from '../components/OptionalInput.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import type { Tone } from '../format';
  import { settings } from '../state/settings.svelte';
  import SettingsGroup from './SettingsGroup.svelte';

  const { rules }: { rules: Rule[] } = $props();
  const DECISIONS: { value: RuleDecision; label: string }[] = [
    { value: 'allow', label: 'Allow' },
    { value: 'ask', label: 'Ask' },
    { value: 'deny', label: 'Deny' },
  ];
  const TONES: Record<RuleDecision, Tone> = { allow: 'success', ask: 'warning', deny: 'error' };
  const EMPTY_FORM: Rule = { site: '', control: null, request: null, max_amount: null, decision: 'ask' };
  let form = $state({ ...EMPTY_FORM });
  let errorMessage: string | undefined = $state();

  function listConditions({ control, request, max_amount, fields }: Rule) {
    const conditions = [
      control && `control "${control}"`,
      request && `request ${request}`,
      max_amount && `up to ${max_amount}`,
      fields && (fields.length > 0 ? `changing only ${fields.join(', ')}` : 'changing no field'),
    ];
    return conditions.filter(Boolean).join(' · ') || 'every change';
  }

  async function onsubmit(event: Event) {
    event.preventDefault();
    try {
      await settings.addRule({ ...form, site: form.site.trim() });
      [form, errorMessage] = [{ ...EMPTY_FORM }, undefined];
    } catch (error) {
      errorMessage = String(error);
    }
  }
</script>

<SettingsGroup
  title="Rules"
  description="What runs without a card, always asks, or never runs. Deny wins over ask, and ask over allow. A change here applies to runs and MCP servers that start later."
>
  {#if rules.length > 0}
    <ul aria-label="Saved rules">
      {#each rules as rule, index (index)}
        <li>
          <span><span class="chip {TONES[rule.decision]}">{rule.decision}</span></span>
          <strong>{rule.site}</strong>
          <span class="small">{listConditions(rule)}</span>
          <Button iconOnly label="Delete rule {index + 1}" icon={Trash2} onclick={() => settings.removeRule(rule)} />
        </li>
      {/each}
    </ul>
  {/if}
  <form class="stack" {onsubmit} onchange={(event) => event.stopPropagation()}>
    <div class="row">
      <Field label="Site"><input placeholder="shop.example" spellcheck="false" bind:value={form.site} /></Field>
      <Field label="Control"><OptionalInput placeholder="Any, or Pay now" bind:value={form.control} /></Field>
      <Field label="Request"><OptionalInput placeholder="Any, or POST /a/*" bind:value={form.request} /></Field>
      <Field label="Maximum amount"><OptionalInput placeholder="Any, or $50" bind:value={form.max_amount} /></Field>
    </div>
    <div class="row">
      <ToggleGroup label="Decision of the rule" options={DECISIONS} bind:value={form.decision} />
      <span class="grow"></span>
      <Button type="submit" label="Add the rule" disabled={!form.site.trim()} />
    </div>
    {#if errorMessage}<p class="notice error small" role="alert">{errorMessage}</p>{/if}
  </form>
</SettingsGroup>

<style>
  ul {
    display: grid;
    grid-template-columns: auto fit-content(35%) 1fr auto;
    gap: 4px 12px;
    padding-bottom: 8px;
    border-bottom: 1px solid var(--border);
  }
  li {
    display: grid;
    grid-column: span 4;
    grid-template-columns: subgrid;
    align-items: center;
  }
</style>
