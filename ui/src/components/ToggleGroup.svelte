<script lang="ts" generics="Value">
  interface Props {
    label: string;
    options: { value: Value; label: string; badge?: number }[];
    value: Value;
    variant?: 'segments' | 'tabs';
  }

  let { label, options, value = $bindable(), variant = 'segments' }: Props = $props();
</script>

<div class={variant} role="group" aria-label={label}>
  {#each options as option (option.label)}
    <button type="button" aria-pressed={option.value === value} onclick={() => (value = option.value)}>
      {option.label}
      {#if option.badge}<span class="badge">{option.badge}</span>{/if}
    </button>
  {/each}
</div>

<style>
  div {
    display: flex;
    flex: none;
  }
  button {
    display: flex;
    align-items: center;
    gap: 5px;
    color: var(--muted);
    font-weight: 500;
    white-space: nowrap;
  }
  button:hover,
  button[aria-pressed='true'] {
    color: var(--text);
  }
  .segments {
    width: fit-content;
    padding: 2px;
    border-radius: var(--radius);
    background: var(--inset);
  }
  .segments button {
    height: 22px;
    padding: 0 9px;
    border-radius: 4px;
    font-size: 12px;
  }
  .segments [aria-pressed='true'] {
    background: var(--panel);
    box-shadow: 0 0 0 1px var(--border-strong);
  }
  .tabs {
    gap: 13px;
    height: 36px;
    padding-left: 12px;
  }
  .tabs [aria-pressed='true'] {
    box-shadow: inset 0 -2px var(--accent);
  }
  .badge {
    padding: 0 5px;
    border-radius: 10px;
    background: var(--inset);
    font-size: 11px;
  }
</style>
