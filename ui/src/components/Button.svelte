<script lang="ts">
  import type { IconNode } from 'lucide';
  import type { HTMLButtonAttributes } from 'svelte/elements';

  import Icon from './Icon.svelte';

  interface Props extends HTMLButtonAttributes {
    label: string;
    icon?: IconNode;
    /** Shows only the icon, and uses `label` as the accessible name and tooltip. */
    iconOnly?: boolean;
    variant?: 'plain' | 'primary' | 'quiet' | 'danger';
  }

  const { label, icon, iconOnly = false, variant = iconOnly ? 'quiet' : 'plain', title, ...rest }: Props = $props();
</script>

<button
  type="button"
  class={[variant, { 'icon-only': iconOnly }]}
  aria-label={iconOnly ? label : undefined}
  title={title ?? (iconOnly ? label : undefined)}
  {...rest}
>
  {#if icon}<Icon {icon} size={14} />{/if}{#if !iconOnly}{label}{/if}
</button>

<style>
  button {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 6px;
    height: 28px;
    padding: 0 10px;
    border: 1px solid transparent;
    border-radius: var(--radius);
    font-weight: 500;
    white-space: nowrap;
  }
  button:focus-visible {
    outline-offset: 1px;
  }
  button:disabled {
    opacity: 0.42;
  }
  .icon-only {
    width: 28px;
    padding: 0;
  }
  .plain,
  .danger {
    border-color: var(--border-strong);
    background: var(--panel);
  }
  .danger {
    color: var(--error);
  }
  .quiet {
    color: var(--muted);
  }
  .quiet:not(.icon-only) {
    padding: 0 8px;
  }
  :is(.plain, .quiet):enabled:hover {
    background: var(--hover);
    color: var(--text);
  }
  .danger:enabled:hover {
    background: var(--error-background);
  }
  .primary {
    background: var(--accent);
    color: var(--on-accent);
  }
  .primary:enabled:hover {
    background: var(--accent-text);
  }
  button:enabled:is([aria-pressed='true'], [aria-expanded='true']) {
    background: var(--accent-background);
    color: var(--accent-text);
  }
  button.danger:enabled[aria-pressed='true'] {
    border-color: var(--error);
    background: var(--error-background);
    color: var(--error);
  }
  .danger[aria-pressed='true'] :global(svg) {
    fill: currentColor;
  }
</style>
