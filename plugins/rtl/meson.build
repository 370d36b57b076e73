backend_summary += {'rtl': 'off: not written'}
