export * as React from 'react';
export * as ReactDOM from 'react-dom/client';
