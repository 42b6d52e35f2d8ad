<!-- A model's price. It is `null` until both of its parts are valid. -->
<script lang="ts">
  import type { Price } from '../bindings';
  import Field from '../components/Field.svelte';

  const MAX_DOLLARS = 10_000;
  const PARTS = [
    { key: 'input', label: 'Input price', hint: 'Dollars per million tokens.' },
    { key: 'output', label: 'Output price', hint: 'For the budget, if the service reports no cost.' },
  ] as const;

  let { price = $bindable(), getLabel }: { price: Price | null; getLabel: (label: string) => string } = $props();
  /** The fields' values while `price` is `null`. */
  let draft: Record<keyof Price, number | null> = $state({ input: null, output: null });

  const isValid = (dollars: number | null): dollars is number =>
    dollars !== null && dollars >= 0 && dollars <= MAX_DOLLARS;

  function updatePrice(key: keyof Price, field: HTMLInputElement) {
    field.reportValidity();
    draft = { ...(price ?? draft), [key]: field.value ? field.valueAsNumber : null };
    const { input, output } = draft;
    price = isValid(input) && isValid(output) ? { input, output } : null;
  }
</script>

<div class="row">
  {#each PARTS as { key, label, hint } (key)}
    <Field label={getLabel(label)} {hint}>
      <input
        type="number"
        min="0"
        max={MAX_DOLLARS}
        step="any"
        placeholder="Not set"
        value={(price ?? draft)[key]}
        onchange={({ currentTarget }) => updatePrice(key, currentTarget)}
      />
    </Field>
  {/each}
</div>
