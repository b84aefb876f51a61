install_man('ringside.1')
install_data('ringside.bash', rename: 'ringside', install_dir: get_option('datadir') / 'bash-completion/completions')
